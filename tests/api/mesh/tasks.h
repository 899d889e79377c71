/* SPDX-License-Identifier: MIT */
/* Spatial tasks on a rig. Each call fails the test on an error that it does not return. */
#ifndef TEST_TASKS_H
#define TEST_TASKS_H

#include "support.h"
#include "task_text.h"

/* The mesh is 4x4, and a flit is 4 elements. */
#define SPEC "== spatial_spec\nk = 4; channel_width = 4;\n"
#define CORE(node) "== c" #node ".inst\noperators:\n"
#define BOARD "== routing_board\n"

struct npurt_program *load_task(struct rig *rig, const char *text, unsigned int flags);
/* On a queue of its own. Returns what the wait did. */
int run_program(struct rig *rig, struct npurt_program *program);

const struct npurt_buffer_info *tensor(const struct npurt_program *program, const char *name);
/* Element i is first + i. */
void put_ramp(const struct npurt_buffer_info *buffer, int first);
/* @expected is as in "1 2 3". */
void assert_values(const struct npurt_buffer_info *buffer, const char *expected);
/* @expected is as in "0>1:2 1>5:2", for two flits on each of two links. */
void assert_links(struct npurt_program *program, const char *expected);
void assert_packets(struct npurt_program *program, uint64_t sent, uint64_t delivered,
		    uint64_t dropped);

#endif /* TEST_TASKS_H */
