// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "device.h"

/* Half a minute, which only a failing test waits out. */
#define TRIES 30000

int start_device(void **state)
{
	(void)state;
	device_start(NPU_MAX_QUEUES, true);
	queue_open(0);
	return 0;
}

int stop_device(void **state)
{
	(void)state;
	device_stop();
	return 0;
}

uint32_t queue_read(unsigned int queue, unsigned int offset)
{
	return reg_read(NPU_QUEUE_BASE(queue) + offset);
}

uint64_t queue_read64(unsigned int queue, unsigned int offset)
{
	uint32_t high, low;

	do {
		high = queue_read(queue, offset + 4);
		low = queue_read(queue, offset);
	} while (high != queue_read(queue, offset + 4));
	return (uint64_t)high << 32 | low;
}

void queue_write(unsigned int queue, unsigned int offset, uint32_t value)
{
	reg_write(NPU_QUEUE_BASE(queue) + offset, value);
}

void queue_open(unsigned int queue)
{
	queue_write(queue, NPU_REG_CQ_BASE_LO, RING_BASE(queue));
	queue_write(queue, NPU_REG_CQ_SIZE, RING_SIZE);
}

void queue_reset(unsigned int queue)
{
	queue_write(queue, NPU_REG_CONTROL, NPU_CONTROL_RESET);
	await_register(NPU_QUEUE_BASE(queue) + NPU_REG_CONTROL, UINT32_MAX, 0);
	queue_open(queue);
}

void queue_put(unsigned int queue, const void *descriptors, size_t size)
{
	uint32_t tail = queue_read(queue, NPU_REG_CQ_TAIL);
	size_t first = size < RING_SIZE - tail ? size : RING_SIZE - tail;

	ram_write(RING_BASE(queue) + tail, descriptors, first);
	if (first < size)
		ram_write(RING_BASE(queue), (const uint8_t *)descriptors + first, size - first);
	queue_write(queue, NPU_REG_CQ_TAIL, (tail + size) % RING_SIZE);
}

void queue_ring(unsigned int queue)
{
	queue_write(queue, NPU_REG_DOORBELL, 1);
}

void queue_run(unsigned int queue, const void *descriptors, size_t size)
{
	queue_put(queue, descriptors, size);
	queue_ring(queue);
}

void await_register(unsigned int offset, uint32_t mask, uint32_t wanted)
{
	for (unsigned int i = 0; (reg_read(offset) & mask) != wanted; i++, usleep(1000))
		if (i == TRIES)
			fail_test("register %#x stays %#x, where %#x of it should be %#x", offset,
				  reg_read(offset), mask, wanted);
}

void await_status(unsigned int queue, uint32_t status)
{
	await_register(NPU_QUEUE_BASE(queue) + NPU_REG_STATUS, UINT32_MAX, status);
}

void await_interrupt(void)
{
	for (unsigned int i = 0; !take_interrupt(); i++, usleep(1000))
		if (i == TRIES)
			fail_test("no interrupt came");
}

uint64_t ram_read64(uint64_t address)
{
	uint64_t value;

	ram_read(address, &value, sizeof(value));
	return value;
}

void ram_write64(uint64_t address, uint64_t value)
{
	ram_write(address, &value, sizeof(value));
}
