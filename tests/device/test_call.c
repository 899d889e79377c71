// SPDX-License-Identifier: MIT
/* Jobs: the call descriptor, its page tables and its result. */
#include "job.h"

static struct npu_result await_result(void)
{
	struct npu_result result;

	await_register(NPU_REG_IRQ_STATUS, NPU_IRQ_RESULT, NPU_IRQ_RESULT);
	queue_write(0, NPU_REG_IRQ_STATUS, NPU_IRQ_RESULT);
	ram_read(RESULTS, &result, sizeof(result));
	assert_int_equal(result.seqno, 0x1122334455);
	assert_int_equal(result.error, queue_read(0, NPU_REG_ERROR_CODE));
	if (result.error)
		queue_reset(0);
	return result;
}

static struct npu_result run(struct npu_desc_call call)
{
	queue_run(0, &call, sizeof(call));
	return await_result();
}

static void a_job_runs_in_its_address_space(void **state)
{
	const union unit job[] = { copy(DST + 8, SRC, 8), raise_event(5) };
	struct npu_result result;

	(void)state;
	queue_write(0, NPU_REG_IRQ_ENABLE, NPU_IRQ_RESULT);
	result = run(call_for(job, sizeof(job)));
	await_interrupt();
	assert_int_equal(result.error, 0);
	assert_int_equal(result.flags, NPU_RESULT_RAISED);
	assert_int_equal(result.cycles, 2 + 1);
	assert_int_equal(ram_read64(DST_PAGE + 8), PATTERN);
	assert_int_equal(queue_read(0, NPU_REG_CQ_HEAD), sizeof(struct npu_desc_call));
}

static void faults_name_the_address_and_the_descriptor(void **state)
{
	const struct {
		union unit descriptor;
		uint32_t detail;
		uint64_t address;
	} cases[] = {
		{ copy(0x5000123, SRC, 8), NPU_FAULT_WRITE | NPU_FAULT_UNMAPPED, 0x5000123 },
		{ copy(DST, SRC + 4090, 8), NPU_FAULT_UNMAPPED, 4096 },
		{ copy(SRC + 16, DST, 8), NPU_FAULT_WRITE | NPU_FAULT_READ_ONLY, 16 },
		/* No bit above 47 is ignored, and bus addresses mean nothing here. */
		{ copy(DST + 4090, SRC, 8), NPU_FAULT_WRITE | NPU_FAULT_UNMAPPED, 1ULL << 48 },
		{ copy(DST, ROOT, 8), NPU_FAULT_UNMAPPED, ROOT },
		{ copy(DST, 0x9000, 8), 0, 0x9000 },
	};

	(void)state;
	map_page(0x9000, HOLE, false);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const union unit job[] = { noop(), noop(), cases[i].descriptor };
		struct npu_result result = run(call_for(job, sizeof(job)));

		assert_int_equal(result.error, NPU_ERR_DMA_FAULT);
		assert_int_equal(result.detail, cases[i].detail);
		assert_int_equal(result.address, cases[i].address);
		assert_int_equal(result.offset, 2 * NPU_DESC_UNIT);
	}
	assert_int_equal(ram_read64(SRC_PAGE + 16), 0);
}

static void read_only_at_any_level_holds(void **state)
{
	const union unit job = copy(DST, SRC, 8);

	(void)state;
	for (unsigned int level = 0; level < NPU_PT_LEVELS; level++) {
		uint64_t entry = entry_of(DST, level), before = ram_read64(entry);

		ram_write64(entry, before | NPU_PTE_READ_ONLY);
		assert_int_equal(run(call_for(&job, sizeof(job))).detail,
				 NPU_FAULT_WRITE | NPU_FAULT_READ_ONLY);
		ram_write64(entry, before);
	}
	assert_int_equal(ram_read64(DST_PAGE), 0);
}

static void a_job_cannot_call(void **state)
{
	const struct npu_desc_call inner = { .header = { .opcode = NPU_OP_CALL, .size = 2 } };

	(void)state;
	assert_int_equal(run(call_for(&inner, sizeof(inner))).error, NPU_ERR_PRIVILEGED);
}

static void a_misaligned_call_is_refused(void **state)
{
	const union unit job = noop();
	struct npu_desc_call calls[4];

	(void)state;
	calls[0] = calls[1] = calls[2] = calls[3] = call_for(&job, sizeof(job));
	calls[0].address += 8;
	calls[1].size += 8;
	calls[2].root += 64;
	calls[3].result += 8;
	for (size_t i = 0; i < COUNT_OF(calls); i++) {
		queue_run(0, &calls[i], sizeof(calls[i]));
		await_status(0, NPU_STATUS_ERROR);
		assert_int_equal(queue_read(0, NPU_REG_ERROR_CODE), NPU_ERR_ALIGNMENT);
		assert_int_equal(queue_read(0, NPU_REG_IRQ_STATUS), NPU_IRQ_ERROR);
		assert_int_equal(ram_read64(calls[i].result), 0);
		queue_reset(0);
	}
}

static void a_result_that_the_bus_refuses_faults_the_call(void **state)
{
	const union unit job[] = { noop(), noop() };
	struct npu_desc_call call = call_for(job, sizeof(job));

	(void)state;
	call.result = HOLE;
	queue_put(0, &job[0], sizeof(job[0]));
	queue_run(0, &call, sizeof(call));
	await_status(0, NPU_STATUS_ERROR);
	assert_int_equal(queue_read(0, NPU_REG_ERROR_CODE), NPU_ERR_DMA_FAULT);
	assert_int_equal(queue_read64(0, NPU_REG_ERROR_ADDR_LO), HOLE);
	assert_int_equal(queue_read(0, NPU_REG_ERROR_OFFSET), NPU_DESC_UNIT);
	assert_int_equal(queue_read(0, NPU_REG_CQ_HEAD), NPU_DESC_UNIT);
}

static void the_budget_stops_a_job(void **state)
{
	const struct npu_desc_nd job = endless_copy(DST, SRC);
	struct npu_desc_call call = call_for(&job, sizeof(job));
	struct npu_result result;

	(void)state;
	call.budget_ns = 20000000;
	result = run(call);
	assert_int_equal(result.error, 5);
	assert_true(result.busy_ns > call.budget_ns);
}

/* Sums 2^32 - 1 taps of padding for each output, and writes them all to one place. */
static struct npu_desc_layer endless_conv(void)
{
	const struct npu_window_axis unused = { .size = 1, .outputs = 1, .taps = 1 };

	return (struct npu_desc_layer){
		.header = { .opcode = NPU_OP_CONV, .size = 9 },
		.op = { .weights = SRC,
			.channels = 1,
			.filters = 1,
			.axis = { { .outputs = 1 << 20, .taps = UINT32_MAX },
				  unused,
				  unused,
				  unused },
			.out = { .base = DST, .row_bytes = 1, .level = { { .count = 1 << 20 } } } },
	};
}

static void a_long_convolution_yields_and_can_be_stopped(void **state)
{
	const struct npu_desc_layer job = endless_conv();
	struct npu_desc_call call = call_for(&job, sizeof(job));
	const union unit other = noop();

	(void)state;
	queue_run(0, &call, sizeof(call));
	await_register(NPU_REG_PROGRESS, 0x10, 0x10);
	queue_open(1);
	queue_run(1, &other, sizeof(other));
	await_register(NPU_QUEUE_BASE(1) + NPU_REG_CQ_HEAD, UINT32_MAX, sizeof(other));
	assert_int_equal(queue_read(0, NPU_REG_STATUS), NPU_STATUS_BUSY);

	queue_reset(0);
	assert_int_equal(queue_read(0, NPU_REG_STATUS), NPU_STATUS_IDLE);
	call.budget_ns = 20000000;
	assert_int_equal(run(call).error, NPU_ERR_TIMEOUT);
}

static void events_are_cleared_unless_the_host_has_them(void **state)
{
	const union unit signal = set_event(8), wait = wait_event(8);
	struct npu_desc_call call;
	struct npu_result result;

	(void)state;
	assert_int_equal(run(call_for(&signal, sizeof(signal))).error, 0);
	call = call_for(&wait, sizeof(wait));
	call.header.flags = NPU_CALL_HOST_EVENTS;
	assert_int_equal(run(call).error, 0);

	queue_run(0, &call, sizeof(call));
	await_status(0, NPU_STATUS_BUSY | NPU_STATUS_BLOCKED);
	queue_write(0, NPU_REG_EVENT_SIGNAL, 8);
	assert_int_equal(await_result().error, 0);

	assert_int_equal(run(call_for(&signal, sizeof(signal))).error, 0);
	result = run(call_for(&wait, sizeof(wait)));
	assert_int_equal(result.error, NPU_ERR_EVENT_DEADLOCK);
	assert_int_equal(result.detail, 8);
}

static void after_a_flush_a_page_is_out_of_reach(void **state)
{
	const struct npu_desc_nd job = endless_copy(DST, SRC);
	struct npu_desc_call call = call_for(&job, sizeof(job));

	(void)state;
	queue_run(0, &call, sizeof(call));
	while (ram_read64(DST_PAGE) != PATTERN)
		assert_int_equal(queue_read(0, NPU_REG_STATUS), NPU_STATUS_BUSY);

	ram_write64(entry_of(DST, 0), 0);
	reg_write(NPU_REG_TLB_FLUSH, 1);
	await_register(NPU_REG_TLB_FLUSH, UINT32_MAX, 0);
	ram_write64(DST_PAGE, 0);

	assert_int_equal(await_result().address, DST);
	assert_int_equal(ram_read64(DST_PAGE), 0);
}

/* Both run the same work for as many slices, of which one's are four times as long. */
static void priority_weights_the_share(void **state)
{
	/* They run side by side, and so must not write the same bytes. */
	const struct npu_desc_nd jobs[] = { endless_copy(DST, SRC), endless_copy(DST + 8, SRC) };
	struct npu_desc_call call = call_for(jobs, sizeof(jobs));
	uint64_t per_slice[2];

	(void)state;
	queue_open(1);
	for (unsigned int queue = 0; queue < 2; queue++) {
		call.address = CODE + queue * sizeof(*jobs);
		call.size = sizeof(*jobs);
		call.priority = queue * NPU_CALL_MAX_PRIORITY;
		queue_run(queue, &call, sizeof(call));
	}
	await_register(NPU_QUEUE_BASE(1) + NPU_REG_PROGRESS, 0x200, 0x200);

	for (unsigned int queue = 0; queue < 2; queue++) {
		queue_write(queue, NPU_REG_CONTROL, NPU_CONTROL_HALT);
		await_status(queue, NPU_STATUS_BUSY | NPU_STATUS_HALTED);
		per_slice[queue] = queue_read64(queue, NPU_REG_CYCLES) /
				   queue_read(queue, NPU_REG_PROGRESS);
	}
	assert_true(per_slice[1] > 3 * per_slice[0] / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		job_test(a_job_runs_in_its_address_space),
		job_test(faults_name_the_address_and_the_descriptor),
		job_test(read_only_at_any_level_holds),
		job_test(a_job_cannot_call),
		job_test(a_misaligned_call_is_refused),
		job_test(a_result_that_the_bus_refuses_faults_the_call),
		job_test(the_budget_stops_a_job),
		job_test(a_long_convolution_yields_and_can_be_stopped),
		job_test(events_are_cleared_unless_the_host_has_them),
		job_test(after_a_flush_a_page_is_out_of_reach),
		job_test(priority_weights_the_share),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
