/* SPDX-License-Identifier: MIT */
/* Reads, runs and inspects one module at a time. Each call fails the test on an error. */
#ifndef TEST_PHYSICAL_HARNESS_H
#define TEST_PHYSICAL_HARNESS_H

#include <npurt-mesh.h>
#include <npurt-physical.h>

#include "support.h"

/* One line, which a module that is given to parse() follows on line 2. */
#define ALIASES                                                                    \
	"!lock = !physical.lock !core = !physical.core !bus = !physical.bus<i32> " \
	"!in = !physical.istream<i32> !out = !physical.ostream<i32> "              \
	"!hub = !physical.stream_hub<i32> !four = memref<4xi32> !eight = memref<8xi32>\n"

/* One line each. */
#define BUFFER(name, type) "%" name " = physical.buffer() : " type "\n"
#define LOCK(name, state) "%" name " = physical.lock<" #state ">()\n"
#define STREAM(name, tags) "%" name ":2 = physical.stream" tags "() : (!out, !in)\n"
#define TILE(tile) " { aie.tile = \"" tile "\" } "
#define INDICES                                                          \
	"%c0 = arith.constant 0 : index %c1 = arith.constant 1 : index " \
	"%c2 = arith.constant 2 : index %c3 = arith.constant 3 : index " \
	"%c4 = arith.constant 4 : index %c8 = arith.constant 8 : index\n"

struct harness {
	struct npurt_device *device;
	struct npurt_module *module;
	struct npurt_program *program;
	struct npurt_mesh_report *report;
};

int harness_setup(void **state);
int harness_teardown(void **state);
#define module_test(test) cmocka_unit_test_setup_teardown(test, harness_setup, harness_teardown)

/* Calls the text m.mlir, and puts ALIASES before it. */
int try_parse(struct harness *h, const char *text);
void parse(struct harness *h, const char *text);
/* Parses and lowers, and gives the first error. */
int try_lower(struct harness *h, const char *text);
void bind_assembly(struct harness *h, const char *function, const char *text);
/* Lowers the module, and loads it on the default device. */
void load(struct harness *h);
/* Gives what the job's wait did. */
int try_run(struct harness *h, unsigned int budget_ms);
void run(struct harness *h);

void *data_of(struct harness *h, const char *buffer);
/* Sets a buffer of i32 to first, first + 1, and so on. */
void count_up(struct harness *h, const char *buffer, int32_t first);
#define assert_holds(h, buffer, type, ...)                                              \
	do {                                                                            \
		const type wanted[] = { __VA_ARGS__ };                                  \
                                                                                        \
		assert_int_equal(npurt_program_find_buffer((h)->program, buffer)->size, \
				 sizeof(wanted));                                       \
		assert_memory_equal(data_of(h, buffer), wanted, sizeof(wanted));        \
	} while (0)

int64_t state_of(struct harness *h, const char *lock);
const struct npurt_lane_info *lane_named(struct harness *h, const char *name);
/* The links that were used, each as "from>to:bytes ". */
void assert_links(struct harness *h, const char *links);
/* The module's warning of this index contains @text; or, for NULL, there is none. */
void assert_warning(struct harness *h, size_t index, const char *text);

#endif /* TEST_PHYSICAL_HARNESS_H */
