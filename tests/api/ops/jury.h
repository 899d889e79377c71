/* SPDX-License-Identifier: MIT */
/*
 * Runs each job on the default device, on "sim" and on "sim:portable", which
 * must all leave the same bytes, and keeps a copy of memory for the reference.
 */
#ifndef TEST_JURY_H
#define TEST_JURY_H

#include "reference/reference.h"
#include "support.h"

#define JURY_DEVICES 3
#define JURY_BLOCKS 8
/* Bytes after an output, which must not change. Odd, so that the output is unaligned. */
#define JURY_MARGIN 259

struct block {
	/* Goes to the devices as a job starts. The reference then works on it. */
	uint8_t *bytes;
	/* The same place on the default device. */
	const uint8_t *device;
	uint64_t address;
};

struct jury {
	struct rig *rigs[JURY_DEVICES];
	size_t rig_count;
	struct {
		uint8_t *copy;
		size_t start;
		const struct npurt_buffer_info *on[JURY_DEVICES];
	} buffers[JURY_BLOCKS];
	size_t buffer_count;
	uint64_t random;
	/* What a failure calls the case. */
	char label[256];
};

/* For cmocka: *state is a jury. */
int jury_setup(void **state);
int jury_teardown(void **state);
#define jury_test(test) cmocka_unit_test_setup_teardown(test, jury_setup, jury_teardown)

/* Starts a case, and frees the blocks of the last. */
__attribute__((__format__(__printf__, 2, 3))) void jury_begin(struct jury *jury, const char *format,
							      ...);
/* Random bytes, then @margin more and an unmapped page. With no margin, a read too far faults. */
struct block jury_block(struct jury *jury, size_t size, size_t margin);
/* Adds a descriptor of as many units as its header says. */
void jury_add(struct jury *jury, const struct npu_desc_header *header);
void jury_run(struct jury *jury);
/* Runs a job that must fail in the same way everywhere. */
const struct npurt_result *jury_run_to_fault(struct jury *jury, enum npu_error error);
/* The descriptor must be refused for the field at @offset, and change nothing. */
void jury_refuse(struct jury *jury, const struct npu_desc_header *header, size_t offset);
/* The devices' memory must be the reference's, around the blocks too. */
void jury_compare(struct jury *jury);

/* Runs a vec op, whose pointers this fills in, and checks it. Returns the largest error. */
double jury_vec(struct jury *jury, struct ref_vec vec, struct block dst, struct block src);
/* Prints a row of the manual's table of errors. */
void print_errors(const char *op, const double worst[REF_NARROW_TYPES]);

#endif /* TEST_JURY_H */
