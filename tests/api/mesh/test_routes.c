// SPDX-License-Identifier: MIT
/* The paths that a task's packets take, by the device's counters. */
#include "tasks.h"

/* Nine elements are three flits. */
#define SENDS(to) SPEC CORE(0) "manipulate # 1 # 1 # 7\ndata:\n7 # " to " # 9\n"
#define RECEIVES(node) CORE(node) "NI.recv 7\n"

static struct npurt_program *run(struct rig *rig, const char *text, unsigned int flags)
{
	struct npurt_program *program = load_task(rig, text, flags);

	put_ramp(tensor(program, "7"), 1);
	assert_ok(run_program(rig, program));
	return program;
}

static void expect_links(struct rig *rig, const char *text, unsigned int flags, const char *links)
{
	struct npurt_program *program = run(rig, text, flags);

	assert_links(program, links);
	npurt_program_destroy(program);
}

static void test_the_column_changes_first(void **state)
{
	expect_links(*state, SENDS("10"), 0, "0>1:3 1>2:3 2>6:3 6>10:3");
	expect_links(*state, SPEC CORE(10) "NI.send 7 0\ndata:\n7 # # 4\n", 0,
		     "4>0:1 8>4:1 9>8:1 10>9:1");
	expect_links(*state, SENDS("0"), 0, "");
}

static void test_without_a_spec_the_mesh_is_the_smallest_that_fits(void **state)
{
	expect_links(*state, CORE(0) "NI.send 7 4\ndata:\n7 # # 129\n", 0, "0>1:2 1>4:2");
	expect_links(*state, CORE(0) "NI.send 7 1\ndata:\n7 # # 128\n" BOARD "7 0 1\n0 1 2 5\n", 0,
		     "0>1:1 1>2:1 2>5:1 4>1:1 5>4:1");
}

static void test_waypoints(void **state)
{
	struct npurt_program *program = run(*state,
					    SENDS("10") RECEIVES(10) BOARD "7 0 10\n0 10 15\n", 0);

	assert_links(program, "0>1:3 1>2:3 2>3:3 3>7:3 7>11:3 11>15:3 14>10:3 15>14:3");
	assert_values(tensor(program, "7@10"), "1 2 3 4 5 6 7 8 9");
	npurt_program_destroy(program);

	/* It passes its destination on the way out, and is delivered only at the end. */
	program = run(*state, SENDS("1") RECEIVES(1) BOARD "7 0 1\n0 1 1 2 5\n", 0);
	assert_links(program, "0>1:3 1>2:3 1>5:3 2>1:3 5>1:3");
	assert_packets(program, 1, 1, 0);
	npurt_program_destroy(program);
}

static void test_trees(void **state)
{
	/* Children before their parent, a fork that is no destination, and a dead end. */
	const char *text = SENDS("6, 9") RECEIVES(6) RECEIVES(9) BOARD
		"7 0 9 6\n5 6\n5 9\n// the trunk\n0 5\n9 13\n";
	struct npurt_program *program = run(*state, text, 0);

	assert_links(program, "0>1:3 1>5:3 5>6:3 5>9:3 9>13:3");
	assert_packets(program, 1, 2, 0);
	assert_values(tensor(program, "7@6"), "1 2 3 4 5 6 7 8 9");
	assert_values(tensor(program, "7@9"), "1 2 3 4 5 6 7 8 9");
	npurt_program_destroy(program);

	expect_links(*state, text, NPURT_TASK_UNICAST, "0>1:6 1>2:3 1>5:3 2>6:3 5>9:3");
	expect_links(*state, SENDS("1, 2") BOARD "7 0 1 2\n0 1\n0 2\n", 0, "0>1:6 1>2:3");
	expect_links(*state, SENDS("1, 2") BOARD "7 0 2\n0 2 4\n", NPURT_TASK_UNICAST,
		     "0>1:3 0>4:3 4>5:3 5>6:3 6>2:3");
}

static void test_a_destination_listed_twice(void **state)
{
	const char *text = SENDS("1, 0, 1") CORE(1) "NI.recv 7\nNI.recv 7\n";
	struct npurt_program *program = run(*state, text, 0);

	assert_links(program, "0>1:3");
	assert_packets(program, 1, 2, 1);
	assert_values(tensor(program, "7@1"), "1 2 3 4 5 6 7 8 9");
	npurt_program_destroy(program);
	expect_links(*state, text, NPURT_TASK_UNICAST, "0>1:6");
}

static void test_the_header_decides_the_order_of_a_send(void **state)
{
	const char *plural = SPEC CORE(0) "NI.send 7 1\ndata:\n7 # # 1\n1 # # 5\n";
	const char *singular = SPEC "== c0.inst\noperator:\nNI.send 1 7\ndata:\n7 # # 1\n1 # # 5\n";
	struct npurt_program *program;

	expect_links(*state, plural, 0, "0>1:1");
	expect_links(*state, singular, 0, "0>1:1");
	expect_links(*state, SPEC CORE(0) "NI.send 7, 1,\ndata:\n7 # # 1\n", 0, "0>1:1");
	expect_links(*state, SPEC CORE(0) "NI.send 1, 7,\ndata:\n7 # # 1\n", NPURT_TASK_NODE_FIRST,
		     "0>1:1");
	for (int i = 0; i < 2; i++) {
		program = load_task(*state, i ? plural : singular,
				    i ? NPURT_TASK_NODE_FIRST : NPURT_TASK_TENSOR_FIRST);
		assert_ok(run_program(*state, program));
		assert_links(program, "0>1:2 1>2:2 2>3:2 3>7:2");
		npurt_program_destroy(program);
	}
}

static void test_counters_start_again_on_every_run(void **state)
{
	struct npurt_program *program = run(*state,
					    SPEC CORE(0) "manipulate # 50 # 1000 # 7\n"
							 "data:\n7 # 1 # 9\n" RECEIVES(1),
					    0);
	struct rig *rig = *state;
	uint64_t cycles = rig->result.cycles;
	struct npurt_mesh_report *report;

	assert_in_range(cycles, 1000 * (50 + 3), 1000 * (50 + 3 + 3));
	for (int i = 0; i < 2; i++) {
		struct npurt_job *job;

		assert_ok(npurt_queue_run(rig->queue, program, &job));
		assert_ok(npurt_job_wait(job, -1));
		assert_int_equal(npurt_job_result(job)->cycles, cycles);
		npurt_job_destroy(job);
		assert_links(program, "0>1:3000");
		assert_packets(program, 1000, 1, 999);
	}
	assert_ok(npurt_mesh_report_read(program, &report));
	npurt_program_destroy(program);
	assert_int_equal(npurt_mesh_link(report, 0)->packets, 1000);
	assert_int_equal(npurt_mesh_link(report, 0)->bytes, 18000);
	assert_string_equal(npurt_mesh_lane(report, 1)->name, "core 1");
	npurt_mesh_report_destroy(report);
}

static void test_the_largest_mesh(void **state)
{
	const char *text = CORE(255) "NI.send 7 239\ndata:\n7 # # 1\n";
	struct npurt_program *program;
	struct rig *rig = *state;

	assert_ok(task_from_text("task", text, strlen(text), 0, &program));
	assert_int_equal(npurt_program_mesh_side(program), 16);
	if (npurt_device_info(rig->device)->mesh_side < 16) {
		assert_false(npurt_device_info(rig->device)->is_sim);
		assert_fails(npurt_program_load(program, rig->device), EOPNOTSUPP, "--npu mesh=16");
	} else {
		assert_ok(npurt_program_load(program, rig->device));
		assert_ok(run_program(rig, program));
		assert_links(program, "255>239:1");
	}
	npurt_program_destroy(program);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(test_the_column_changes_first),
		rig_test(test_without_a_spec_the_mesh_is_the_smallest_that_fits),
		rig_test(test_waypoints),
		rig_test(test_trees),
		rig_test(test_a_destination_listed_twice),
		rig_test(test_the_header_decides_the_order_of_a_send),
		rig_test(test_counters_start_again_on_every_run),
		rig_test(test_the_largest_mesh),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
