/* SPDX-License-Identifier: MIT */
/* Descriptors for the tests that work below the library. */
#ifndef TEST_DESCRIPTORS_H
#define TEST_DESCRIPTORS_H

#include <stdbool.h>
#include <stdint.h>

#include <npu/desc.h>

/* Any descriptor of one unit. */
union unit {
	struct npu_desc_header header;
	struct npu_desc_copy copy;
	uint8_t bytes[NPU_DESC_UNIT];
};

static inline union unit copy(uint64_t dst, uint64_t src, uint32_t bytes)
{
	return (union unit){ .copy = { { NPU_OP_DMA_COPY, 0, 1, 0, 0 }, src, dst, bytes, 0 } };
}

static inline union unit bare(uint8_t opcode, uint8_t flags, uint32_t tag)
{
	return (union unit){ .copy.header = { opcode, flags, 1, 0, tag } };
}

static inline union unit noop(void)
{
	return bare(NPU_OP_NOOP, 0, 0);
}

static inline union unit set_event(uint32_t event)
{
	return bare(NPU_OP_EVENT_SIGNAL, 0, event);
}

static inline union unit raise_event(uint32_t event)
{
	return bare(NPU_OP_EVENT_SIGNAL, NPU_EVENT_IRQ, event);
}

static inline union unit wait_event(uint32_t event)
{
	return bare(NPU_OP_EVENT_WAIT, 0, event);
}

static inline union unit unset_event(uint32_t event)
{
	return bare(NPU_OP_EVENT_UNSET, 0, event);
}

/* Copies eight bytes onto the same eight, 2^64 times: work that never ends, and keeps writing. */
static inline struct npu_desc_nd endless_copy(uint64_t dst, uint64_t src)
{
	return (struct npu_desc_nd){
		.header = { .opcode = NPU_OP_DMA_ND, .size = 3 },
		.src = src,
		.dst = dst,
		.row_bytes = 8,
		.level = { { .count = UINT32_MAX }, { .count = UINT32_MAX } },
	};
}

#endif /* TEST_DESCRIPTORS_H */
