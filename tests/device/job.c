// SPDX-License-Identifier: MIT
#include "job.h"

static uint64_t next_table;

uint64_t entry_of(uint64_t va, unsigned int level)
{
	uint64_t table = ROOT;

	for (unsigned int shift = 39; shift > 12 + 9 * level; shift -= 9) {
		uint64_t entry = table + (va >> shift & 511) * 8;

		if (!ram_read64(entry))
			ram_write64(entry, (next_table += 4096) | 1);
		table = ram_read64(entry) & ~0xfffULL;
	}
	return table + (va >> (12 + 9 * level) & 511) * 8;
}

void map_page(uint64_t va, uint64_t page, bool read_only)
{
	ram_write64(entry_of(va, 0), page | 1 | read_only << 1);
}

int start_with_tables(void **state)
{
	start_device(state);
	next_table = ROOT;
	map_page(CODE, CODE_PAGE, true);
	map_page(SRC, SRC_PAGE, true);
	map_page(DST, DST_PAGE, false);
	ram_write64(SRC_PAGE, PATTERN);
	return 0;
}

struct npu_desc_call call_for(const void *descriptors, size_t size)
{
	ram_write(CODE_PAGE, descriptors, size);
	return (struct npu_desc_call){
		.header = { .opcode = NPU_OP_CALL, .size = 2 },
		.address = CODE,
		.size = size,
		.root = ROOT,
		.result = RESULTS,
		.seqno = 0x1122334455,
	};
}
