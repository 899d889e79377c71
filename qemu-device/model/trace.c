// SPDX-License-Identifier: MIT
#include "engine/core.h"

static bool write_count(struct npu_core *core)
{
	return npu_mem_write(&core->mem, core->trace.address, &core->trace.count,
			     sizeof(core->trace.count));
}

enum npu_step npu_trace_start(struct npu_core *core)
{
	const struct npu_desc_trace *desc = &core->desc.trace;

	if (!all_zero(desc->zero, sizeof(desc->zero)))
		return npu_core_refuse(core, desc->zero);
	/* Watching a job must not change its count, so even this fetch is free. */
	core->counters.cycles -= desc->header.size;
	core->trace = (struct npu_trace){
		.on = true,
		.capacity = desc->capacity,
		.address = desc->address,
		.origin = core->counters.cycles,
	};
	return write_count(core) ? NPU_STEP_DONE : NPU_STEP_FAULT;
}

bool npu_trace_write(struct npu_core *core, struct npu_trace_record record)
{
	struct npu_trace *trace = &core->trace;
	uint64_t address = trace->address + sizeof(struct npu_trace_header) +
			   trace->count * sizeof(record);

	record.start -= trace->origin;
	record.end -= trace->origin;
	if (trace->count++ < trace->capacity &&
	    !npu_mem_write(&core->mem, address, &record, sizeof(record)))
		return false;
	return write_count(core);
}
