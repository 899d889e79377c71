/* SPDX-License-Identifier: MIT */
/*
 * The reference's own reader of schedules, on bare libyaml. It takes the ops in
 * file order, and ends the program at anything that it does not understand.
 */
#ifndef REFERENCE_SCHEDULE_H
#define REFERENCE_SCHEDULE_H

#include <yaml.h>

#include "reference.h"

struct ref_buffer {
	const char *name;
	uint64_t address;
	size_t size;
	/* Zeros at first. Buffers that overlap share them. */
	uint8_t *bytes;
	bool owns_bytes;
};

enum ref_op_kind { REF_COPY, REF_GEMM, REF_VEC };

struct ref_op {
	const char *name;
	enum ref_op_kind kind;
	/* For a GEMM, B and C. */
	struct ref_buffer *src, *dst;
	/* How far the op writes from the start of @dst, which it may leave. */
	size_t extent;
	struct ref_gemm gemm;
	struct ref_vec vec;
};

struct ref_schedule {
	const char *path;
	yaml_document_t document;
	/* In order of address. */
	struct ref_buffer *buffers;
	size_t buffer_count;
	struct ref_op *ops;
	size_t op_count;
};

void ref_schedule_read(struct ref_schedule *schedule, const char *path);
void ref_schedule_free(struct ref_schedule *schedule);
struct ref_buffer *ref_schedule_buffer(const struct ref_schedule *schedule, const char *name);
/* @device_dst is the device's bytes of op->dst, or NULL. */
void ref_run_op(const struct ref_op *op, const uint8_t *device_dst);

/* The file's text, for free(), with each op followed by the raising of one event and a wait for another. */
char *ref_schedule_with_pauses(const char *path, unsigned int raised, unsigned int awaited);

#endif /* REFERENCE_SCHEDULE_H */
