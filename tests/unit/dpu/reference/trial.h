/* SPDX-License-Identifier: MIT */
/* A seeded random job for the DPU, and what the reference makes of it. */
#ifndef REFERENCE_TRIAL_H
#define REFERENCE_TRIAL_H

#include <stddef.h>

#include "machine.h"

#define TRIAL_MEMORY (1 << 20)
#define TRIAL_MAX_WORDS 160
#define TRIAL_MAX_COMMANDS 8

/* A load, unless the count is 0, and then a command. */
struct trial_command {
	unsigned int start, count;
	uint32_t words[TRIAL_MAX_WORDS];
	struct npu_cmd cmd;
	/* Their addresses are offsets into the trial's memory. */
	struct npu_stream stream[3];
};

struct trial {
	unsigned int commands;
	struct trial_command command[TRIAL_MAX_COMMANDS];
	/* The part of the memory that is in use. */
	size_t size;
	uint8_t before[TRIAL_MEMORY], after[TRIAL_MEMORY];
	struct ref_outcome outcome;
};

void trial_make(struct trial *trial, unsigned int seed);
/* Fails the test if @memory is not what the reference left. */
void trial_check_memory(const struct trial *trial, const uint8_t *memory, const char *who,
			unsigned int seed);

/* A legal instruction without rfs, on few enough registers that values get carried. */
uint32_t trial_random_word(uint64_t *random);

#endif /* REFERENCE_TRIAL_H */
