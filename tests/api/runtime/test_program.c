// SPDX-License-Identifier: MIT
/* Loading and running schedules. */
#include <npurt-trace.h>

#include "support.h"

#define TWO_BUFFERS                                                                          \
	"version: 0.1\n"                                                                     \
	"buffers: [{id: A, addr: 0, bytes: 4096}, {id: B, addr: 0x30000000, bytes: 4096}]\n" \
	"ops:\n"
#define COPY "- {id: copy, type: dma_copy, src: A, dst: B, bytes: 8}\n"

static struct npurt_program *parse(const char *text)
{
	struct npurt_program *program;

	assert_ok(npurt_program_from_schedule("test.yml", text, strlen(text), &program));
	return program;
}

static struct npurt_program *load(struct rig *rig, const char *text)
{
	struct npurt_program *program = parse(text);

	assert_ok(npurt_program_load(program, rig->device));
	return program;
}

static void *data(const struct npurt_program *program, const char *name)
{
	const struct npurt_buffer_info *buffer = npurt_program_find_buffer(program, name);

	if (!buffer)
		fail_test("%s", npurt_error()->text);
	return buffer->data;
}

static int run(struct npurt_queue *queue, struct npurt_program *program, int timeout_ms)
{
	struct npurt_job *job;
	int ret = npurt_queue_run(queue, program, &job);

	if (ret)
		return ret;
	ret = npurt_job_wait(job, timeout_ms);
	npurt_job_destroy(job);
	return ret;
}

static void two_programs_use_the_same_addresses(void **state)
{
	struct rig *rig = *state;
	struct npurt_program *first = load(rig, TWO_BUFFERS COPY),
			     *second = load(rig, TWO_BUFFERS COPY);

	memcpy(data(first, "A"), "first", 6);
	memcpy(data(second, "A"), "second", 7);
	assert_ok(npurt_queue_run(rig->queue, first, NULL));
	assert_ok(run(rig->queue, second, -1));
	assert_string_equal(data(first, "B"), "first");
	assert_string_equal(data(second, "B"), "second");

	assert_fails(npurt_program_load(first, rig->device), EBUSY, "already loaded");
	assert_null(npurt_program_find_buffer(first, "Z"));
	assert_string_equal(npurt_error()->text, "test.yml: there is no buffer Z");
	npurt_program_destroy(first);
	npurt_program_destroy(second);
}

/* The descriptors usually go at the very top, so they have to find room elsewhere. */
static void buffers_can_overlap_and_lie_at_either_end(void **state)
{
	struct rig *rig = *state;
	struct npurt_program *program =
		load(rig, "version: 0.1\n"
			  "buffers:\n"
			  "- {id: top, addr: 0xffffffffe000, bytes: 8192}\n"
			  "- {id: view, addr: 0xffffffffeffd, bytes: 8}\n"
			  "- {id: near, addr: 0xffffffffb000, bytes: 32}\n"
			  "- {id: bottom, addr: 0, bytes: 8}\n"
			  "ops: [{id: up, type: dma_copy, src: bottom, dst: view, bytes: 8}]\n");

	memcpy(data(program, "bottom"), "crosses", 8);
	assert_ok(run(rig->queue, program, -1));
	assert_string_equal((char *)data(program, "top") + 0xffd, "crosses");
	npurt_program_destroy(program);
}

static void a_run_sees_no_event_of_an_earlier_one(void **state)
{
	struct rig *rig = *state;
	struct npurt_program *signals = load(rig, TWO_BUFFERS COPY
					     "events: [{id: 5, signal_on: copy, irq: true}]");
	struct npurt_program *waits = load(rig, TWO_BUFFERS COPY
					   "- {id: w, type: event_wait, event_id: 5}");
	struct npurt_queue *queue;

	assert_fails(run(rig->queue, waits, -1), EDEADLK,
		     "test.yml:5: waits for the host to signal event 5");

	assert_ok(npurt_queue_create(rig->device, NPURT_QUEUE_HOST_EVENTS, 0, &queue));
	assert_ok(run(queue, signals, -1));
	assert_fails(run(queue, waits, 100), ETIME, "did not end");
	assert_fails(npurt_queue_wait_event(queue, 5, 0), ETIME, "not raised");

	/* The job holds the program, and the next run can end only after it. */
	npurt_program_destroy(waits);
	assert_ok(npurt_queue_signal_event(queue, 5));
	assert_ok(run(queue, signals, -1));
	assert_int_equal(npurt_queue_wait_event(queue, 5, 0), 5);
	npurt_program_destroy(signals);
	npurt_queue_destroy(queue);
}

static void the_host_may_reset_an_event_while_its_program_runs(void **state)
{
	struct rig *rig = *state;
	struct npurt_program *program = load(rig, TWO_BUFFERS COPY
					     "- {id: w, type: event_wait, event_id: 6}\n"
					     "events: [{id: 5, signal_on: copy, irq: true}]");
	struct npurt_queue *queue;
	struct npurt_job *job;

	assert_ok(npurt_queue_create(rig->device, NPURT_QUEUE_HOST_EVENTS, 0, &queue));
	assert_ok(npurt_queue_run(queue, program, &job));
	assert_int_equal(npurt_queue_wait_event(queue, 5, -1), 5);
	assert_ok(npurt_queue_reset_event(queue, 5));
	assert_ok(npurt_queue_signal_event(queue, 6));
	assert_ok(npurt_job_wait(job, 30000));
	npurt_job_destroy(job);
	npurt_program_destroy(program);
	npurt_queue_destroy(queue);
}

/* The cut falls between the signal and the wait of event 5, and of the dependency's event 1. */
static void a_run_that_is_cut_short_leaves_no_event(void **state)
{
	struct rig *rig = *state;
	struct npurt_program *program = parse(TWO_BUFFERS COPY
					      "- {id: w, type: event_wait, event_id: 5}\n"
					      "deps: [{wait: copy, then: w}]\n"
					      "events: [{id: 5, signal_on: copy}]");
	struct npurt_queue *queue;

	assert_ok(npurt_program_stop_after(program, "copy"));
	assert_ok(npurt_program_load(program, rig->device));
	for (unsigned int event = 1; event <= 5; event += 4) {
		struct npurt_cmdbuf *waits;
		struct npurt_job *job;

		assert_ok(npurt_queue_create(rig->device, NPURT_QUEUE_HOST_EVENTS, 0, &queue));
		assert_ok(run(queue, program, -1));
		assert_ok(npurt_cmdbuf_create(rig->device, &waits));
		assert_ok(npurt_cmdbuf_wait(waits, event));
		assert_ok(npurt_queue_submit(queue, waits, &job));
		assert_fails(npurt_job_wait(job, 100), ETIME, "did not end");
		npurt_job_destroy(job);
		npurt_cmdbuf_destroy(waits);
		npurt_queue_destroy(queue);
	}
	npurt_program_destroy(program);
}

static void a_wait_that_is_cut_off_needs_no_host(void **state)
{
	struct npurt_program *program = parse(TWO_BUFFERS COPY
					      "- {id: first, type: event_wait, event_id: 5}\n"
					      "- {id: second, type: event_wait, event_id: 6}");
	struct rig *rig = *state;

	assert_ok(npurt_program_stop_after(program, "first"));
	assert_int_equal(npurt_program_event(program, 0)->host_wait_line, 5);
	assert_int_equal(npurt_program_event(program, 1)->host_wait_line, 0);

	assert_ok(npurt_program_stop_after(program, "copy"));
	assert_ok(npurt_program_load(program, rig->device));
	assert_ok(run(rig->queue, program, -1));
	npurt_program_destroy(program);
}

/* With host events, a run also clears the event that it leaves set. That is not the program's. */
static void a_trace_holds_only_the_programs_descriptors(void **state)
{
	struct rig *rig = *state;
	struct npurt_queue *queue;

	assert_ok(npurt_queue_create(rig->device, NPURT_QUEUE_HOST_EVENTS, 0, &queue));
	for (unsigned int variant = 0; variant < 4; variant++) {
		struct npurt_program *program = parse(TWO_BUFFERS COPY
						      "- {id: last, type: noop}\n"
						      "events: [{id: 5, signal_on: copy}]");
		bool cut = variant & 1, roomy = variant & 2;
		uint32_t descriptors = cut ? 2 : 3;
		struct npurt_trace *trace;

		assert_ok(npurt_program_trace(program, roomy ? 100 : descriptors));
		if (cut)
			assert_ok(npurt_program_stop_after(program, "copy"));
		assert_ok(npurt_program_load(program, rig->device));
		assert_ok(run(queue, program, -1));

		assert_int_equal(npurt_program_progress(program), descriptors);
		assert_ok(npurt_trace_read(program, &trace));
		assert_int_equal(npurt_trace_lost(trace), 0);
		assert_non_null(npurt_trace_slice(trace, descriptors - 1));
		assert_null(npurt_trace_slice(trace, descriptors));
		npurt_trace_destroy(trace);
		npurt_program_destroy(program);
	}
	npurt_queue_destroy(queue);
}

static void a_fault_names_the_op_and_its_line(void **state)
{
	struct rig *rig = *state;
	struct npurt_program *program = load(
		rig, TWO_BUFFERS
		"- {id: out, type: dma_scatter, src: B, list_addr: 0, list_count: 1, elem_size: 16}\n"
		"- {id: first, type: noop}\n"
		"deps: [{wait: first, then: out}]");

	*(struct npu_list_entry *)data(program, "A") = (struct npu_list_entry){ 0xbad000, 4, 0 };
	assert_fails(run(rig->queue, program, -1), EIO,
		     "test.yml:4: op out: DMA fault: write to unmapped address 0xbad000");
	npurt_program_destroy(program);
}

static void a_dpu_op_runs_on_the_sums_of_a_gemm(void **state)
{
	struct rig *rig = *state;
	struct npurt_program *program =
		load(rig, TWO_BUFFERS
		     "- id: negate\n"
		     "  type: dpu\n"
		     "  gemm: {a: A, b: A, m: 2, n: 2, k: 2, dtype: int8}\n"
		     "  out: {buffer: B, offset: 1, row_bytes: 2, dims: [{count: 2, stride: 3}]}\n"
		     "  asm: |\n"
		     "    .loop 2\n"
		     "      neg o, i0\n"
		     "    .end\n");

	memcpy(data(program, "A"), (int8_t[]){ 1, 2, 3, 4 }, 4);
	memset(data(program, "B"), 99, 7);
	assert_ok(run(rig->queue, program, -1));
	assert_memory_equal(data(program, "B"), ((int8_t[]){ 99, -7, -10, 99, -15, -22, 99 }), 7);
	npurt_program_destroy(program);
}

static void a_dpu_op_walks_named_buffers(void **state)
{
	struct rig *rig = *state;
	struct npurt_program *program =
		load(rig,
		     TWO_BUFFERS "- id: largest\n"
				 "  type: dpu\n"
				 "  i1: {buffer: A, offset: 3, row_bytes: 3, pad: 0x80808080,\n"
				 "       dims: [{count: 2, stride: -3}]}\n"
				 "  out: {buffer: B, row_bytes: 1, dims: [{count: 3, stride: 1}]}\n"
				 "  asm: |\n"
				 "    maxr o, i1\n"
				 "    maxr o, i1\n"
				 "    maxr o, i1\n");

	memcpy(data(program, "A"), (int8_t[]){ -9, -2, -5, -7, -8, -6 }, 6);
	assert_fails(run(rig->queue, program, -1), EIO, "test.yml:12: op largest: i1 ran dry");
	assert_memory_equal(data(program, "B"), ((int8_t[]){ -6, -2, 0 }), 3);
	npurt_program_destroy(program);
}

static void dma_nd_transposes(void **state)
{
	struct rig *rig = *state;
	struct npurt_program *program = load(
		rig, TWO_BUFFERS
		"- {id: t, type: dma_nd, src: A, dst: B, src_offset: 1, row_bytes: 1, dims: [\n"
		"   {count: 3, src_stride: 1, dst_stride: 2},\n"
		"   {count: 2, src_stride: 3, dst_stride: 1}]}");

	memcpy(data(program, "A"), "-abcdef", 7);
	assert_ok(run(rig->queue, program, -1));
	assert_string_equal(data(program, "B"), "adbecf");
	npurt_program_destroy(program);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(two_programs_use_the_same_addresses),
		rig_test(buffers_can_overlap_and_lie_at_either_end),
		rig_test(a_run_sees_no_event_of_an_earlier_one),
		rig_test(the_host_may_reset_an_event_while_its_program_runs),
		rig_test(a_run_that_is_cut_short_leaves_no_event),
		rig_test(a_wait_that_is_cut_off_needs_no_host),
		rig_test(a_trace_holds_only_the_programs_descriptors),
		rig_test(a_fault_names_the_op_and_its_line),
		rig_test(a_dpu_op_runs_on_the_sums_of_a_gemm),
		rig_test(a_dpu_op_walks_named_buffers),
		rig_test(dma_nd_transposes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
