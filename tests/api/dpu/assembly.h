/* SPDX-License-Identifier: MIT */
/* Short ways to run assembly on a rig. Diagnostics call it "test.s". */
#ifndef TEST_ASSEMBLY_H
#define TEST_ASSEMBLY_H

#include "support.h"

struct npurt_dpu_code *assemble(const char *text);
void add_assembly(struct rig *rig, const char *text, const struct npu_stream streams[NPU_PORTS]);

/* One row. */
static inline struct npu_stream whole(const struct npurt_buffer_info *buffer)
{
	return (struct npu_stream){ .base = buffer->address, .row_bytes = buffer->size };
}

#endif /* TEST_ASSEMBLY_H */
