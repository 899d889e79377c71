// SPDX-License-Identifier: MIT
/* Commands that the generator drops, and commands that never end. */
#include <time.h>

#include "assembly.h"

#define ONE_NESTED NPU_CMD_GENERAL(1, 1)
#define TWO_NESTED NPU_CMD_GENERAL(1, 2)
#define THREE_MAINS NPU_CMD_GENERAL(3, 0)
/* Generous, for a busy machine. The loops below would take hours. */
#define PROMPT_MS 5000

static const struct {
	const char *names;
	struct npu_cmd cmd;
} bad_commands[] = {
	{ "ILLEGAL_FORMAT", { .format = 12, .loop = { { 0, 1, 1 } } } },
	{ "EMPTY_PROGRAM", { .format = THREE_MAINS, .loop = { { 0, 1, 0 }, { 0, 0, 1 } } } },
	{ "MAIN0_LENGTH", { .format = NPU_CMD_FULL, .loop = { { 1023, 2, 0 } } } },
	{ "MAIN1_LENGTH", { .format = NPU_CMD_LOOP_ONLY, .loop = { { 0, 1025, 1 } } } },
	{ "MAIN2_LENGTH",
	  { .format = THREE_MAINS, .loop = { { 0, 1, 1 }, [2] = { 1024, 1, 1 } } } },
	/* A nested loop past the memory's end is also outside its main loop, if that is legal. */
	{ "NESTED0_LENGTH, NESTED0_SEGFAULT",
	  { .format = ONE_NESTED, .loop = { { 0, 4, 1 }, { 1023, 2, 2 } } } },
	{ "NESTED1_LENGTH, NESTED1_SEGFAULT",
	  { .format = TWO_NESTED, .loop = { { 0, 4, 1 }, [2] = { 1023, 2, 2 } } } },
	{ "NESTED0_MAPPING",
	  { .format = ONE_NESTED, .map_main = { 3 }, .loop = { { 0, 4, 1 }, { 0, 1, 2 } } } },
	{ "NESTED1_MAPPING",
	  { .format = TWO_NESTED,
	    .map_main = { 0, 1 },
	    .loop = { { 0, 4, 1 }, [2] = { 0, 1, 2 } } } },
	{ "NESTED0_SEGFAULT", { .format = ONE_NESTED, .loop = { { 1, 4, 1 }, { 0, 2, 2 } } } },
	{ "NESTED1_SEGFAULT",
	  { .format = TWO_NESTED, .loop = { { 0, 4, 1 }, [2] = { 3, 2, 2 } } } },
	{ "NESTED_ORDER",
	  { .format = TWO_NESTED, .loop = { { 0, 4, 1 }, { 2, 1, 2 }, { 1, 1, 2 } } } },
	{ "NESTED_NESTING",
	  { .format = TWO_NESTED, .loop = { { 0, 4, 1 }, { 1, 1, 2 }, { 0, 3, 2 } } } },
	{ "NESTED_OVERLAP",
	  { .format = TWO_NESTED, .loop = { { 0, 4, 1 }, { 0, 2, 2 }, { 1, 2, 2 } } } },
};

/* Three beats of input, and room for as many. */
struct copy {
	const struct npurt_buffer_info *in, *out;
	struct npu_stream streams[NPU_PORTS];
};

static struct copy prepare_copy(struct rig *rig)
{
	struct copy copy = { .in = rig_buffer(rig, NULL, 192), .out = rig_buffer(rig, NULL, 192) };

	random_fill(&(uint64_t){ 1 }, copy.in->data, copy.in->size);
	copy.streams[NPU_PORT_I0] = whole(copy.in);
	copy.streams[NPU_PORT_OUT] = whole(copy.out);
	return copy;
}

/* The dropped command's streams are empty, so the copy would fault if it had opened them. */
static void test_each_error_is_named_and_later_commands_run(void **state)
{
	const struct npu_cmd one_word = { .format = NPU_CMD_LOOP_ONLY, .loop = { { 0, 1, 1 } } };
	const struct npu_cmd bypass = { .format = NPU_CMD_BYPASS };
	const struct npu_stream empty[NPU_PORTS] = { 0 };
	struct rig *rig = *state;
	uint32_t seen = 0;

	for (size_t i = 0; i < COUNT_OF(bad_commands); i++) {
		struct copy copy = prepare_copy(rig);

		assert_ok(npurt_cmdbuf_dpu_command(rig->cmdbuf, &one_word, copy.streams));
		assert_ok(npurt_cmdbuf_dpu_command(rig->cmdbuf, &bad_commands[i].cmd, empty));
		assert_ok(npurt_cmdbuf_dpu_command(rig->cmdbuf, &bypass, NULL));
		assert_fails(rig_run(rig), EIO, "dropped a command: ");
		assert_string_equal(strrchr(npurt_error()->text, ':') + 2, bad_commands[i].names);

		assert_int_equal(rig->result.status, NPURT_DROPPED);
		assert_int_equal(rig->result.offset, sizeof(struct npu_desc_dpu_run));
		assert_int_equal(rig->result.dpu_busy, 3);
		assert_memory_equal(copy.out->data, copy.in->data, copy.in->size);
		assert_true(rig->result.dropped >> i & 1);
		seen |= rig->result.dropped;
	}
	assert_int_equal(seen, (1 << 14) - 1);

	/* It is still the same queue, and remembers none of that. */
	assert_ok(npurt_cmdbuf_dpu_command(rig->cmdbuf, &bypass, prepare_copy(rig).streams));
	assert_ok(rig_run(rig));
}

static void test_errors_of_several_commands_add_up(void **state)
{
	struct rig *rig = *state;

	assert_ok(npurt_cmdbuf_dpu_command(rig->cmdbuf, &bad_commands[13].cmd, NULL));
	assert_ok(npurt_cmdbuf_dpu_command(rig->cmdbuf, &bad_commands[0].cmd, NULL));
	assert_fails(rig_run(rig), EIO, "ILLEGAL_FORMAT, NESTED_OVERLAP");
	assert_int_equal(rig->result.offset, 0);
}

/* 2^40 steps each: in batches, word by word, and with nothing to compute. */
static const char *const endless[] = {
	".loop 0x100000\n .loop 0x100000\n add a0, a0, b0\n .end\n .end",
	".loop 0x80000000\n .loop 128\n .loop 4\n sumr a0, a0\n .end\n .end\n .end",
	".loop 0x100000\n .loop 0x100000\n mv a1, a0\n .end\n .end",
};

static struct npurt_job *start_endless(struct rig *rig, struct npurt_queue *queue, size_t which)
{
	struct npurt_job *job;

	add_assembly(rig, endless[which], (struct npu_stream[NPU_PORTS]){ 0 });
	assert_ok(npurt_queue_submit(queue, rig->cmdbuf, &job));
	npurt_cmdbuf_destroy(rig->cmdbuf);
	assert_ok(npurt_cmdbuf_create(rig->device, &rig->cmdbuf));
	return job;
}

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void test_endless_loop_shares_the_device_and_stops_with_its_queue(void **state)
{
	struct rig *rig = *state;

	for (size_t i = 0; i < COUNT_OF(endless); i++) {
		struct copy copy = prepare_copy(rig);
		int64_t started, copied, stopped;
		struct npurt_queue *queue;
		struct npurt_job *job;

		assert_ok(npurt_queue_create(rig->device, 0, 60000, &queue));
		job = start_endless(rig, queue, i);
		assert_int_equal(npurt_job_wait(job, 50), -ETIME);

		started = now_ms();
		add_assembly(rig, "mv o, i0, rfs=1", copy.streams);
		assert_ok(rig_run(rig));
		copied = now_ms();
		assert_memory_equal(copy.out->data, copy.in->data, copy.in->size);
		assert_int_equal(npurt_job_wait(job, 0), -ETIME);

		npurt_queue_destroy(queue);
		assert_fails(npurt_job_wait(job, 0), EIO, "cancelled");
		stopped = now_ms();
		printf("# the other queue's job took %d ms, and stopping %d ms\n",
		       (int)(copied - started), (int)(stopped - copied));
		assert_in_range(stopped - started, 0, PROMPT_MS);
		npurt_job_destroy(job);
	}
}

static void test_endless_loop_stops_at_its_budget(void **state)
{
	struct rig *rig = *state;

	for (size_t i = 0; i < COUNT_OF(endless); i++) {
		struct npurt_queue *queue;
		struct npurt_job *job;

		assert_ok(npurt_queue_create(rig->device, 0, 20, &queue));
		job = start_endless(rig, queue, i);
		assert_fails(npurt_job_wait(job, PROMPT_MS), EIO, "ran for more than 20 ms");
		assert_int_equal(npurt_job_result(job)->error, NPU_ERR_TIMEOUT);
		assert_in_range(npurt_job_result(job)->dpu_busy, 1, 1ULL << 39);
		npurt_job_destroy(job);
		npurt_queue_destroy(queue);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_error_is_named_and_later_commands_run),
		cmocka_unit_test(test_errors_of_several_commands_add_up),
		cmocka_unit_test(test_endless_loop_shares_the_device_and_stops_with_its_queue),
		cmocka_unit_test(test_endless_loop_stops_at_its_budget),
	};

	return cmocka_run_group_tests(tests, rig_setup, rig_teardown);
}
