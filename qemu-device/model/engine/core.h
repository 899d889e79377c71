/* SPDX-License-Identifier: MIT */
/* A queue's engines, and all the state that a job can change but its events. */
#ifndef NPU_MODEL_CORE_H
#define NPU_MODEL_CORE_H

#include "dpu/dpu.h"
#include "engine/builtin.h"
#include "engine/dma.h"
#include "engine/gemm.h"
#include "engine/vec.h"
#include "trace.h"

struct npu_core;

typedef enum npu_step npu_step_fn(struct npu_core *core);

struct npu_core {
	const struct npu_kernels *kernels;
	struct npu_mem mem;
	struct npu_fault fault;
	struct npu_counters counters;
	struct npu_trace trace;

	/* The descriptor in progress, with zeros past its size, and its next step. */
	union npu_desc desc;
	npu_step_fn *step;

	/* Commands finished, and errors that dropped one, since the shell last took them. */
	uint32_t commands_done;
	uint32_t command_errors;

	struct npu_dma dma;
	struct npu_gemm gemm;
	struct npu_vec vec;
	struct npu_dpu dpu;
	struct npu_builtin builtin;
	struct npu_dpu_scratch scratch;
};

/* @core must be all zeros. */
void npu_core_init(struct npu_core *core, const struct npu_kernels *kernels,
		   const struct npu_model_host *host);
/* Abandons any op, and zeroes whatever a descriptor could read. */
void npu_core_clear(struct npu_core *core);

/* Checks core->desc's header, for one of NPU_IN_* with @room bytes left in it. */
enum npu_step npu_core_check_header(struct npu_core *core, uint32_t caps, unsigned int place,
				    uint32_t room);
/* The first step of an op that an engine runs, or NULL. It checks core->desc. */
npu_step_fn *npu_core_engine(unsigned int opcode);

static inline enum npu_step npu_core_continue(struct npu_core *core, npu_step_fn *step)
{
	core->step = step;
	return NPU_STEP_MORE;
}

static inline enum npu_step npu_core_fail(struct npu_core *core, enum npu_error error,
					  uint32_t detail)
{
	core->fault = (struct npu_fault){ .error = error, .detail = detail };
	return NPU_STEP_FAULT;
}

/* Refuses the descriptor for the field of core->desc that @field points to. */
static inline enum npu_step npu_core_refuse(struct npu_core *core, const void *field)
{
	return npu_core_fail(core, NPU_ERR_BAD_DESCRIPTOR,
			     (const uint8_t *)field - core->desc.bytes);
}

/* The user's DPU. A command from the register port takes the streams as it finds them. */
enum npu_step npu_dpu_op_load(struct npu_core *core);
enum npu_step npu_dpu_op_run(struct npu_core *core);
enum npu_step npu_dpu_op_command(struct npu_core *core, const struct npu_cmd *cmd);

#endif /* NPU_MODEL_CORE_H */
