// SPDX-License-Identifier: MIT
/* Each fault that QMP can ask for, as the registers show it. */
#include <unistd.h>

#include "job.h"
#include "qtest.h"

#define PROPERTY "\"path\": \"npu\", \"property\": \"inject-%s\""
/* Thousands of times what a small job takes. */
#define SETTLE_US 50000

static const char *inject(const char *fault, int nth)
{
	char arguments[128];

	snprintf(arguments, sizeof(arguments), PROPERTY ", \"value\": %d", fault, nth);
	return qmp("qom-set", arguments);
}

static long countdown(const char *fault)
{
	char arguments[128];

	snprintf(arguments, sizeof(arguments), PROPERTY, fault);
	return strtol(qmp("qom-get", arguments) + strlen("{\"return\":"), NULL, 10);
}

static void start_copy(uint64_t seqno)
{
	const union unit job = copy(DST, SRC, 8);
	struct npu_desc_call call = call_for(&job, sizeof(job));

	call.seqno = seqno;
	queue_run(0, &call, sizeof(call));
}

static void run_copy(uint64_t seqno)
{
	start_copy(seqno);
	await_status(0, NPU_STATUS_IDLE);
}

static void the_nth_job_hangs_until_its_queue_is_reset(void **state)
{
	uint32_t progress;

	(void)state;
	inject("hang", 3);
	run_copy(1);
	run_copy(2);
	assert_int_equal(countdown("hang"), 1);

	progress = queue_read(0, NPU_REG_PROGRESS) + 1;
	start_copy(3);
	await_register(NPU_REG_PROGRESS, UINT32_MAX, progress);
	usleep(SETTLE_US);
	assert_int_equal(queue_read(0, NPU_REG_PROGRESS), progress);
	assert_int_equal(queue_read(0, NPU_REG_STATUS), NPU_STATUS_BUSY);
	assert_int_equal(ram_read64(RESULTS), 2);
	assert_int_equal(countdown("hang"), 0);

	queue_reset(0);
	run_copy(4);
	assert_int_equal(ram_read64(RESULTS), 4);
}

static void a_job_overruns_its_budget(void **state)
{
	const struct npu_desc_nd endless = endless_copy(DST, SRC);
	struct npu_desc_call call = call_for(&endless, sizeof(endless));

	(void)state;
	call.budget_ns = 1;
	inject("overrun", 1);
	queue_run(0, &call, sizeof(call));
	await_register(NPU_REG_PROGRESS, 0x10, 0x10);
	assert_int_equal(queue_read(0, NPU_REG_STATUS), NPU_STATUS_BUSY);
}

static void the_first_write_is_aborted(void **state)
{
	(void)state;
	inject("abort-dma", 1);
	start_copy(1);
	await_status(0, NPU_STATUS_ERROR);
	assert_int_equal(queue_read(0, NPU_REG_ERROR_CODE), NPU_ERR_DMA_FAULT);
	assert_int_equal(queue_read(0, NPU_REG_ERROR_DETAIL), NPU_FAULT_WRITE);
	assert_int_equal(queue_read64(0, NPU_REG_ERROR_ADDR_LO), DST);
	assert_int_equal(ram_read64(DST_PAGE), 0);
	assert_int_equal(ram_read64(RESULTS), 1);
}

/* The DPU asks for its output's page more than once, and must not get it by asking again. */
static void the_first_write_is_aborted_in_the_dpu_too(void **state)
{
	const struct npu_desc_dpu_run job = {
		.header = { .opcode = NPU_OP_DPU_RUN, .size = 7 },
		.cmd.format = NPU_CMD_BYPASS,
		.stream = { [NPU_PORT_I0] = { .base = SRC, .row_bytes = 64 },
			    [NPU_PORT_OUT] = { .base = DST, .row_bytes = 64 } },
	};
	const struct npu_desc_call call = call_for(&job, sizeof(job));

	(void)state;
	inject("abort-dma", 1);
	queue_run(0, &call, sizeof(call));
	await_register(NPU_REG_IRQ_STATUS, NPU_IRQ_RESULT, NPU_IRQ_RESULT);
	assert_int_equal(queue_read(0, NPU_REG_ERROR_CODE), NPU_ERR_DMA_FAULT);
	assert_int_equal(queue_read64(0, NPU_REG_ERROR_ADDR_LO), DST);
	assert_int_equal(ram_read64(DST_PAGE), 0);
	assert_int_equal(ram_read64(RESULTS), call.seqno);
}

static void the_head_and_the_number_are_misreported(void **state)
{
	(void)state;
	inject("bad-head", 1);
	inject("bad-seqno", 2);
	run_copy(10);
	assert_true(queue_read(0, NPU_REG_CQ_HEAD) >= RING_SIZE);
	assert_int_equal(ram_read64(RESULTS), 10);

	queue_reset(0);
	run_copy(20);
	assert_int_equal(queue_read(0, NPU_REG_CQ_HEAD), sizeof(struct npu_desc_call));
	assert_int_equal(ram_read64(RESULTS), 21);
}

static void an_interrupt_is_lost(void **state)
{
	(void)state;
	queue_write(0, NPU_REG_IRQ_ENABLE, NPU_IRQ_RESULT);
	inject("lose-irq", 1);
	run_copy(1);
	while (countdown("lose-irq"))
		usleep(1000);
	assert_false(take_interrupt());
	assert_int_equal(reg_read(NPU_REG_IRQ_PENDING_LO), 1);

	queue_write(0, NPU_REG_IRQ_STATUS, NPU_IRQ_RESULT);
	run_copy(2);
	await_interrupt();
}

static void an_interrupt_has_no_cause(void **state)
{
	(void)state;
	inject("spurious-irq", 1);
	run_copy(1);
	await_interrupt();
	assert_int_equal(reg_read(NPU_REG_IRQ_PENDING_LO), 0);
}

static void a_queue_ignores_its_reset_until_the_function_is_reset(void **state)
{
	const struct npu_desc_nd endless = endless_copy(DST_PAGE, SRC_PAGE);

	(void)state;
	queue_run(0, &endless, sizeof(endless));
	inject("ignore-reset", 1);
	queue_write(0, NPU_REG_CONTROL, NPU_CONTROL_RESET);
	queue_write(0, NPU_REG_CONTROL, NPU_CONTROL_RESET);
	await_register(NPU_REG_PROGRESS, 0x10, ~queue_read(0, NPU_REG_PROGRESS) & 0x10);
	assert_int_equal(queue_read(0, NPU_REG_CONTROL), NPU_CONTROL_RESET);

	config_write(NPU, find_capability(NPU, PCI_CAP_ID_EXP) + PCI_EXP_DEVCTL, 2,
		     PCI_EXP_DEVCTL_BCR_FLR);
	enable_npu();
	queue_reset(0);
	assert_int_equal(queue_read(0, NPU_REG_STATUS), NPU_STATUS_IDLE);
}

static void a_fault_can_be_constant_and_withdrawn(void **state)
{
	(void)state;
	inject("bad-seqno", -1);
	run_copy(10);
	run_copy(20);
	assert_int_equal(ram_read64(RESULTS), 21);
	inject("bad-seqno", 0);
	run_copy(30);
	assert_int_equal(ram_read64(RESULTS), 30);
	assert_non_null(strstr(inject("hang", -2), "inject-hang must be N to fail at the Nth"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		job_test(the_nth_job_hangs_until_its_queue_is_reset),
		job_test(a_job_overruns_its_budget),
		job_test(the_first_write_is_aborted),
		job_test(the_first_write_is_aborted_in_the_dpu_too),
		job_test(the_head_and_the_number_are_misreported),
		job_test(an_interrupt_is_lost),
		job_test(an_interrupt_has_no_cause),
		job_test(a_queue_ignores_its_reset_until_the_function_is_reset),
		job_test(a_fault_can_be_constant_and_withdrawn),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
