/* SPDX-License-Identifier: MIT */
/*
 * A DPU that takes one lane and one byte at a time. From the product it uses
 * only the layout of structures and the numbers of errors.
 */
#ifndef REFERENCE_MACHINE_H
#define REFERENCE_MACHINE_H

#include <npu/desc.h>

#include "loops.h"

/* 64 bit patterns of f18. */
struct ref_value {
	uint32_t lane[64];
};

struct ref_port {
	struct npu_stream stream;
	uint64_t position;
};

struct ref_outcome {
	enum npu_error error;
	uint32_t address;
	uint32_t dropped;
	uint32_t tlast;
	uint64_t busy, stalled;
};

/* Starts as zeros, but for the memory, which stream addresses index. */
struct ref_machine {
	uint8_t *memory;
	uint32_t words[1024];
	struct ref_value a[8], b[64], c[64][2];
	struct ref_port port[3];
	struct ref_outcome outcome;
};

/* Returns false on a fault. */
bool ref_run(struct ref_machine *machine, const struct npu_cmd *cmd,
	     const struct npu_stream streams[3]);

uint64_t ref_stream_beats(const struct npu_stream *stream);
/* Adds what one pass over a word moves on each port. */
void ref_count_beats(uint32_t word, uint64_t beats[3]);
/* A letter for each operand: c for that store, s for a stream, and x for a stream, a or b. */
const char *ref_operands(unsigned int opcode);

#endif /* REFERENCE_MACHINE_H */
