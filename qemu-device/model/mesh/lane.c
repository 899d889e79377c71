// SPDX-License-Identifier: MIT
/* Running a lane's descriptors: engine ops, loops, delays and locks. */
#include "mesh/mesh.h"

bool npu_mesh_spend(struct npu_mesh *mesh, uint64_t start, uint64_t end, uint32_t amount)
{
	struct npu_core *core = mesh->core;

	mesh->lane->clock = end;
	mesh->horizon = max_u64(mesh->horizon, end);
	mesh->has_turn = false;
	mesh->step = npu_mesh_run;
	return !core->trace.on || npu_trace_write(core, (struct npu_trace_record){
								.start = start,
								.end = end,
								.offset = mesh->offset,
								.lane = mesh->lane - mesh->lanes,
								.opcode = core->desc.header.opcode,
								.object = core->desc.header.tag,
								.amount = amount,
							});
}

enum npu_step npu_mesh_retire(struct npu_mesh *mesh, uint64_t start, uint64_t end, uint32_t amount)
{
	mesh->lane->report.offset += mesh->core->desc.header.size * NPU_DESC_UNIT;
	return npu_mesh_spend(mesh, start, end, amount) ? NPU_STEP_MORE : NPU_STEP_FAULT;
}

/* For a descriptor that takes only its fetch. */
static enum npu_step retire_at(struct npu_mesh *mesh, uint64_t start)
{
	return npu_mesh_retire(mesh, start, start + 1, 0);
}

static uint64_t *engine_free_at(struct npu_mesh *mesh)
{
	unsigned int engine = npu_op_info(mesh->core->desc.header.opcode)->engine;

	return &mesh->engine_free_at[mesh->lane->report.tile][engine];
}

/* What the engine counts is the lane's, and not the queue's. */
static enum npu_step run_engine(struct npu_mesh *mesh)
{
	struct npu_core *core = mesh->core;
	struct npu_counters before = core->counters;
	struct npu_lane *lane = mesh->lane;
	enum npu_step step = core->step(core);

	lane->clock += core->counters.cycles - before.cycles;
	mesh->op_dpu_busy += core->counters.dpu_busy - before.dpu_busy;
	core->counters = before;
	mesh->work = NPU_MESH_STEP_WORK;
	if (step != NPU_STEP_DONE)
		return step;

	lane->report.dpu_busy += mesh->op_dpu_busy;
	*engine_free_at(mesh) = lane->clock;
	return npu_mesh_retire(mesh, mesh->op_start, lane->clock,
			       min_u64(mesh->op_dpu_busy, UINT32_MAX));
}

static enum npu_step start_engine(struct npu_mesh *mesh)
{
	const struct npu_desc_header *header = &mesh->core->desc.header;

	mesh->core->step = npu_core_engine(header->opcode);
	mesh->engines_touched = true;
	mesh->op_start = max_u64(mesh->lane->clock, *engine_free_at(mesh));
	mesh->op_dpu_busy = 0;
	mesh->lane->clock = mesh->op_start + header->size;
	return npu_mesh_continue(mesh, run_engine);
}

static void leave_engines(struct npu_mesh *mesh)
{
	if (!mesh->engines_touched)
		return;
	npu_core_clear(mesh->core);
	mesh->engines_touched = false;
}

static enum npu_step open_loop(struct npu_mesh *mesh, const struct npu_desc_value *desc)
{
	struct npu_lane *lane = mesh->lane;

	if (!desc->value != !!(desc->header.flags & NPU_LOOP_ENDLESS))
		return npu_core_refuse(mesh->core, &desc->value);
	if (lane->depth == NPU_LOOP_DEPTH)
		return npu_core_fail(mesh->core, NPU_ERR_LOOP_NESTING, lane->depth);
	lane->loop[lane->depth].offset = mesh->offset;
	lane->loop[lane->depth++].left = desc->value;
	return retire_at(mesh, lane->clock);
}

static enum npu_step close_loop(struct npu_mesh *mesh)
{
	struct npu_lane *lane = mesh->lane;
	uint64_t *left;

	if (!lane->depth)
		return npu_core_fail(mesh->core, NPU_ERR_LOOP_NESTING, 0);
	left = &lane->loop[lane->depth - 1].left;
	/* Both descriptors are one unit, so retiring this one steps past the other. */
	if (!*left || --*left)
		lane->report.offset = lane->loop[lane->depth - 1].offset;
	else
		lane->depth--;
	return retire_at(mesh, lane->clock);
}

static enum npu_step acquire(struct npu_mesh *mesh, uint32_t index, uint64_t state)
{
	struct npu_lock *lock = &mesh->locks[index];

	if (lock->report.holder || lock->report.state != state)
		return npu_mesh_block(mesh, NPU_LANE_AWAITS_LOCK, index, state);
	lock->report.holder = npu_mesh_self(mesh);
	return retire_at(mesh, max_u64(mesh->lane->clock, lock->released_at));
}

static enum npu_step release(struct npu_mesh *mesh, uint32_t index, uint64_t state)
{
	struct npu_lock *lock = &mesh->locks[index];

	if (lock->report.holder != npu_mesh_self(mesh))
		return npu_core_fail(mesh->core, NPU_ERR_LOCK_NOT_HELD, index);
	*lock = (struct npu_lock){ .report.state = state, .released_at = mesh->lane->clock + 1 };
	npu_mesh_wake(mesh, NPU_LANE_AWAITS_LOCK, index, lock->released_at);
	return retire_at(mesh, mesh->lane->clock);
}

static enum npu_step run_value_op(struct npu_mesh *mesh)
{
	struct npu_core *core = mesh->core;
	const struct npu_desc_value *desc = &core->desc.value;
	uint64_t clock = mesh->lane->clock;

	if (desc->zero[0] | desc->zero[1])
		return npu_core_refuse(core, desc->zero);

	switch (desc->header.opcode) {
	case NPU_OP_ACQUIRE:
	case NPU_OP_RELEASE:
		if (desc->header.tag >= mesh->totals.locks)
			return npu_core_refuse(core, &desc->header.tag);
		return (desc->header.opcode == NPU_OP_ACQUIRE ? acquire : release)(mesh,
										   desc->header.tag,
										   desc->value);
	case NPU_OP_LOOP:
		return open_loop(mesh, desc);
	case NPU_OP_DELAY:
		if (desc->value > UINT32_MAX)
			return npu_core_refuse(core, &desc->value);
		return npu_mesh_retire(mesh, clock, clock + max_u64(desc->value, 1), 0);
	default:
		if (desc->value)
			return npu_core_refuse(core, &desc->value);
		return desc->header.opcode == NPU_OP_NOOP ? retire_at(mesh, clock) :
							    close_loop(mesh);
	}
}

static enum npu_step run_in_turn(struct npu_mesh *mesh)
{
	leave_engines(mesh);
	if (!mesh->has_turn && npu_mesh_give_way(mesh))
		return NPU_STEP_MORE;

	switch (mesh->core->desc.header.opcode) {
	case NPU_OP_SEND:
		return npu_mesh_send(mesh);
	case NPU_OP_RECEIVE:
		return npu_mesh_receive(mesh);
	case NPU_OP_ACCESS:
		return npu_mesh_access(mesh);
	default:
		return run_value_op(mesh);
	}
}

static enum npu_step end_lane(struct npu_mesh *mesh)
{
	struct npu_lane *lane = mesh->lane;

	if (lane->depth) {
		mesh->offset = lane->loop[lane->depth - 1].offset;
		return npu_core_fail(mesh->core, NPU_ERR_LOOP_NESTING, lane->depth);
	}
	lane->report.state = NPU_LANE_ENDED;
	lane->report.object = 0;
	lane->report.wanted = 0;
	leave_engines(mesh);
	npu_mesh_next_lane(mesh);
	return NPU_STEP_MORE;
}

enum npu_step npu_mesh_run(struct npu_mesh *mesh)
{
	unsigned int opcode;

	if (!mesh->lane)
		return npu_mesh_finish(mesh);
	if (!mesh->has_turn && !mesh->engines_touched)
		npu_mesh_give_way(mesh);
	if (mesh->lane->report.offset == mesh->lane->end)
		return end_lane(mesh);

	mesh->offset = mesh->lane->report.offset;
	if (npu_mesh_fetch(mesh, NPU_IN_LANE, mesh->lane->end) == NPU_STEP_FAULT)
		return NPU_STEP_FAULT;
	opcode = mesh->core->desc.header.opcode;
	if (npu_op_info(opcode)->engine)
		return start_engine(mesh);
	if (opcode == NPU_OP_LOOP || opcode == NPU_OP_LOOP_END || opcode == NPU_OP_NOOP)
		return run_value_op(mesh);
	return run_in_turn(mesh);
}
