// SPDX-License-Identifier: MIT
/* The descriptors that program the user's bank of the DPU. */
#include "engine/core.h"

enum npu_step npu_dpu_op_load(struct npu_core *core)
{
	const struct npu_desc_dpu_load *desc = &core->desc.dpu_load;
	size_t used = offsetof(struct npu_desc_dpu_load, words) + desc->count * sizeof(uint32_t);

	if (desc->start + desc->count > NPU_DPU_WORDS)
		return npu_core_refuse(core, &desc->count);
	if (desc->header.size != NPU_DPU_LOAD_UNITS(desc->count))
		return npu_core_refuse(core, &desc->header.size);
	if (!all_zero(core->desc.bytes + used, (size_t)desc->header.size * NPU_DESC_UNIT - used))
		return npu_core_refuse(core, core->desc.bytes + used);

	npu_dpu_load(&core->dpu, desc->start, desc->words, desc->count);
	return NPU_STEP_DONE;
}

static enum npu_step run_command(struct npu_core *core);

static enum npu_step wait_for_gemm(struct npu_core *core)
{
	uint64_t start = core->counters.cycles;
	enum npu_step step = npu_gemm_feed(core, &core->dpu.port[NPU_PORT_I0]);

	core->counters.dpu_stalled += core->counters.cycles - start;
	return step == NPU_STEP_DONE ? npu_core_continue(core, run_command) : step;
}

static enum npu_step run_command(struct npu_core *core)
{
	enum npu_step step = npu_dpu_step(&core->dpu);

	core->commands_done += step == NPU_STEP_DONE;
	return step == NPU_STEP_BLOCKED ? npu_core_continue(core, wait_for_gemm) : step;
}

enum npu_step npu_dpu_op_command(struct npu_core *core, const struct npu_cmd *cmd)
{
	uint32_t errors = npu_dpu_start(&core->dpu, cmd);

	if (!errors)
		return npu_core_continue(core, run_command);
	core->command_errors |= errors;
	core->commands_done++;
	return NPU_STEP_DONE;
}

static const void *bad_field(const struct npu_stream *stream, enum npu_port port)
{
	if (stream->flags & ~NPU_STREAM_KEEP)
		return &stream->flags;
	if (!all_zero(stream->zero, sizeof(stream->zero)))
		return stream->zero;
	if (stream->flags & NPU_STREAM_KEEP)
		return NULL;
	if (stream->format >= (port == NPU_PORT_I0 ? NPU_STREAM_FORMATS : NPU_STREAM_BYTES + 1))
		return &stream->format;
	return stream->align > NPU_STREAM_MAX_ALIGN ? &stream->align : NULL;
}

static void open_port(struct npu_core *core, const struct npu_stream *stream, enum npu_port port)
{
	if (stream->flags & NPU_STREAM_KEEP)
		return;
	if (port == NPU_PORT_I0 && core->gemm.output == NPU_GEMM_FEEDING)
		core->gemm.output = NPU_GEMM_IDLE;

	if (stream->format == NPU_STREAM_GEMM)
		npu_gemm_open_stream(&core->gemm, &core->dpu.port[port]);
	else
		npu_stream_open(&core->dpu.port[port], stream);
}

enum npu_step npu_dpu_op_run(struct npu_core *core)
{
	const struct npu_desc_dpu_run *desc = &core->desc.dpu_run;
	enum npu_step step;

	for (unsigned int port = 0; port < NPU_PORTS; port++) {
		const void *field = bad_field(&desc->stream[port], port);

		if (field)
			return npu_core_refuse(core, field);
	}

	/* A dropped command changes nothing, and that includes the streams. */
	step = npu_dpu_op_command(core, &desc->cmd);
	for (unsigned int port = 0; step == NPU_STEP_MORE && port < NPU_PORTS; port++)
		open_port(core, &desc->stream[port], port);
	return step;
}
