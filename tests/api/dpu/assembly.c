// SPDX-License-Identifier: MIT
#include "assembly.h"

struct npurt_dpu_code *assemble(const char *text)
{
	struct npurt_dpu_code *code;

	assert_ok(npurt_dpu_assemble("test.s", text, strlen(text), &code));
	return code;
}

void add_assembly(struct rig *rig, const char *text, const struct npu_stream streams[NPU_PORTS])
{
	struct npurt_dpu_code *code = assemble(text);

	assert_ok(npurt_cmdbuf_dpu(rig->cmdbuf, code, streams));
	npurt_dpu_destroy(code);
}
