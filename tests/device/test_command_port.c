// SPDX-License-Identifier: MIT
/* The command block's registers: its port, FIFO, status bits and counters. */
#include "device.h"

#define SRC DATA
#define DST (DATA + 0x10000)

/* mv l-f16, i1 */
#define WIDEN_WORD 0x2050

static void port_write(const struct npu_cmd *cmd)
{
	uint32_t words[sizeof(*cmd) / 4];

	memcpy(words, cmd, sizeof(words));
	for (unsigned int i = 0; i < npu_cmd_size(cmd->format) / 4; i++)
		queue_write(0, NPU_REG_CMD_PORT, words[i]);
}

static struct npu_cmd loop_only(uint16_t start, uint32_t count)
{
	return (struct npu_cmd){ .format = NPU_CMD_LOOP_ONLY, .loop = { { start, 1, count } } };
}

/* Word 0 widens a beat of SRC into DST, and word 1 is "mv a0, a0". Runs the second once. */
static int start_with_program(void **state)
{
	const uint32_t load[8] = { NPU_OP_DPU_LOAD | 1 << 16, 0, 2 << 16, WIDEN_WORD, 0x10200 };
	const struct npu_desc_dpu_run run = {
		.header = { .opcode = NPU_OP_DPU_RUN, .size = 7 },
		.cmd = loop_only(1, 1),
		.stream = { {},
			    { .base = SRC, .row_bytes = 4096 },
			    { .base = DST, .row_bytes = 8192 } },
	};

	start_device(state);
	queue_put(0, load, sizeof(load));
	queue_run(0, &run, sizeof(run));
	await_status(0, NPU_STATUS_IDLE);
	return 0;
}

static void the_port_runs_commands_on_the_open_streams(void **state)
{
	const struct npu_cmd cmd = loop_only(0, 3);
	uint64_t gated = queue_read64(0, NPU_REG_DPU_GATED);

	(void)state;
	ram_write(SRC + 3 * 64, (int8_t[]){ 1, -2 }, 2);
	port_write(&cmd);
	port_write(&cmd);
	await_register(NPU_REG_CMD_DONE, UINT32_MAX, 3);

	assert_int_equal(ram_read64(DST + 3 * 128), 0xc0003c00);
	assert_int_equal(queue_read(0, NPU_REG_DPU_TLAST), 2);
	assert_int_equal(queue_read64(0, NPU_REG_DPU_BUSY), 1 + 6);
	assert_int_equal(queue_read64(0, NPU_REG_DPU_STALLED), 6);
	/* No bubble between the two. */
	assert_int_equal(queue_read64(0, NPU_REG_DPU_GATED), gated);
	assert_int_equal(queue_read(0, NPU_REG_CMD_STATE), NPU_CMD_STATE_DPU_IDLE);
}

static void a_full_fifo_drops_the_command(void **state)
{
	const struct npu_cmd cmd = loop_only(1, 1);
	uint32_t depth = reg_read(NPU_REG_CMD_FIFO_DEPTH);

	(void)state;
	queue_write(0, NPU_REG_IRQ_ENABLE, NPU_IRQ_COMMAND);
	queue_write(0, NPU_REG_CMD_IRQ_ENABLE, 1 << NPU_CMD_ERR_CMD_DROPPED);
	queue_write(0, NPU_REG_CONTROL, NPU_CONTROL_HALT);
	for (uint32_t i = 0; i < depth; i++)
		port_write(&cmd);
	assert_int_equal(queue_read(0, NPU_REG_CMD_STATE), depth);
	assert_int_equal(queue_read(0, NPU_REG_CMD_STATUS), 0);

	port_write(&cmd);
	await_interrupt();
	assert_int_equal(queue_read(0, NPU_REG_CMD_STATUS), 1 << 14);

	queue_write(0, NPU_REG_CONTROL, NPU_CONTROL_RESUME);
	await_status(0, NPU_STATUS_IDLE);
	assert_int_equal(queue_read(0, NPU_REG_CMD_DONE), 1 + depth);
}

static void each_error_has_its_bit_and_interrupt_and_signals_done(void **state)
{
	const struct npu_cmd_loop fine = { 1, 1, 1 }, beyond = { 1023, 2, 1 }, wide = { 0, 9, 1 };
	const uint8_t three = NPU_CMD_GENERAL(3, 0), two_in_one = NPU_CMD_GENERAL(1, 2);
	const struct {
		struct npu_cmd cmd;
		/* An overrun also leaves its main loop. */
		uint32_t also;
	} cases[] = {
		{ { .format = 200 }, 0 },
		{ { .format = three }, 0 },
		{ { .format = three, .loop = { beyond, fine, fine } }, 0 },
		{ { .format = three, .loop = { fine, beyond, fine } }, 0 },
		{ { .format = three, .loop = { fine, fine, beyond } }, 0 },
		{ { .format = two_in_one, .loop = { fine, beyond } }, 1 << 9 },
		{ { .format = two_in_one, .loop = { fine, {}, beyond } }, 1 << 10 },
		{ { .format = two_in_one, .map_main = { 3, 0 }, .loop = { fine, fine, fine } }, 0 },
		{ { .format = two_in_one, .map_main = { 0, 1 }, .loop = { fine, fine, fine } }, 0 },
		{ { .format = two_in_one, .loop = { fine, wide } }, 0 },
		{ { .format = two_in_one, .loop = { fine, {}, wide } }, 0 },
		{ { .format = two_in_one, .loop = { wide, { 4, 1, 1 }, fine } }, 0 },
		{ { .format = two_in_one, .loop = { wide, fine, wide } }, 0 },
		{ { .format = two_in_one, .loop = { wide, { 1, 3, 1 }, { 2, 3, 1 } } }, 0 },
	};

	(void)state;
	queue_write(0, NPU_REG_IRQ_ENABLE, NPU_IRQ_COMMAND);
	for (uint32_t bit = 0; bit < COUNT_OF(cases); bit++) {
		queue_write(0, NPU_REG_CMD_IRQ_ENABLE, ~(1U << bit | cases[bit].also));
		port_write(&cases[bit].cmd);
		await_register(NPU_REG_CMD_DONE, UINT32_MAX, 2 + bit);
		assert_int_equal(queue_read(0, NPU_REG_CMD_STATUS), 1U << bit | cases[bit].also);
		assert_false(queue_read(0, NPU_REG_IRQ_STATUS) & NPU_IRQ_COMMAND);

		queue_write(0, NPU_REG_CMD_IRQ_ENABLE, 1U << bit);
		await_interrupt();
		queue_write(0, NPU_REG_CMD_STATUS, UINT32_MAX);
		queue_write(0, NPU_REG_IRQ_STATUS, NPU_IRQ_COMMAND);
	}
	assert_int_equal(queue_read64(0, NPU_REG_DPU_BUSY), 1);
	assert_int_equal(queue_read(0, NPU_REG_STATUS), NPU_STATUS_IDLE);
}

static void done_keeps_its_order_behind_an_endless_command(void **state)
{
	const struct npu_cmd illegal = { .format = 200 }, endless = {
		.format = NPU_CMD_GENERAL(1, 1),
		.loop = { { 1, 1, UINT32_MAX }, { 1, 1, UINT32_MAX } },
	};

	(void)state;
	port_write(&endless);
	port_write(&illegal);
	await_register(NPU_REG_PROGRESS, 0x10, 0x10);
	assert_int_equal(queue_read(0, NPU_REG_CMD_STATE), 1);
	assert_int_equal(queue_read(0, NPU_REG_CMD_DONE), 1);
	assert_int_equal(queue_read(0, NPU_REG_CMD_STATUS), 0);

	queue_reset(0);
	assert_int_equal(queue_read(0, NPU_REG_CMD_STATE), NPU_CMD_STATE_DPU_IDLE);
}

#define port_test(test) cmocka_unit_test_setup_teardown(test, start_with_program, stop_device)

int main(void)
{
	const struct CMUnitTest tests[] = {
		port_test(the_port_runs_commands_on_the_open_streams),
		port_test(a_full_fifo_drops_the_command),
		port_test(each_error_has_its_bit_and_interrupt_and_signals_done),
		port_test(done_keeps_its_order_behind_an_endless_command),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
