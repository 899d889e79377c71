// SPDX-License-Identifier: MIT
/* Which lane runs next, and which wait for what. */
#include "mesh/mesh.h"

static bool is_before(const struct npu_turn *a, const struct npu_turn *b)
{
	return a->clock < b->clock || (a->clock == b->clock && a->ticket < b->ticket);
}

static struct npu_turn take_ticket(struct npu_mesh *mesh, struct npu_lane *lane)
{
	return (struct npu_turn){ lane->clock, mesh->tickets++, lane };
}

void npu_mesh_make_ready(struct npu_mesh *mesh, struct npu_lane *lane)
{
	struct npu_turn turn = take_ticket(mesh, lane);
	unsigned int at = mesh->ready_count++;

	for (; at && is_before(&turn, &mesh->ready[(at - 1) / 2]); at = (at - 1) / 2)
		mesh->ready[at] = mesh->ready[(at - 1) / 2];
	mesh->ready[at] = turn;
}

/* Runs the earliest lane, and finds a place in the heap for @turn. */
static void replace_earliest(struct npu_mesh *mesh, struct npu_turn turn)
{
	struct npu_turn *heap = mesh->ready;
	unsigned int at = 0;

	mesh->lane = heap[0].lane;
	mesh->has_turn = true;
	for (unsigned int child; (child = 2 * at + 1) < mesh->ready_count; at = child) {
		child += child + 1 < mesh->ready_count && is_before(&heap[child + 1], &heap[child]);
		if (!is_before(&heap[child], &turn))
			break;
		heap[at] = heap[child];
	}
	heap[at] = turn;
}

void npu_mesh_next_lane(struct npu_mesh *mesh)
{
	if (mesh->ready_count)
		replace_earliest(mesh, mesh->ready[--mesh->ready_count]);
	else
		mesh->lane = NULL;
}

bool npu_mesh_give_way(struct npu_mesh *mesh)
{
	mesh->has_turn = true;
	if (!mesh->ready_count || mesh->ready[0].clock > mesh->lane->clock)
		return false;
	replace_earliest(mesh, take_ticket(mesh, mesh->lane));
	return true;
}

static struct npu_lane **wait_list(struct npu_mesh *mesh, enum npu_lane_state state,
				   uint32_t object)
{
	return &mesh->waiters[(3 * object + state) % NPU_MESH_WAIT_LISTS];
}

static void append(struct npu_lane **last, struct npu_lane *lane)
{
	lane->next_waiter = *last ? (*last)->next_waiter : lane;
	if (*last)
		(*last)->next_waiter = lane;
	*last = lane;
}

enum npu_step npu_mesh_block(struct npu_mesh *mesh, enum npu_lane_state state, uint32_t object,
			     uint64_t wanted)
{
	struct npu_lane *lane = mesh->lane;

	lane->report.state = state;
	lane->report.object = object;
	lane->report.wanted = wanted;
	lane->blocked_opcode = mesh->core->desc.header.opcode;
	append(wait_list(mesh, state, object), lane);
	npu_mesh_next_lane(mesh);
	return NPU_STEP_MORE;
}

static bool awaits(const struct npu_mesh *mesh, const struct npu_lane *lane,
		   enum npu_lane_state state, uint32_t object)
{
	if (lane->report.state != state || lane->report.object != object)
		return false;
	return state != NPU_LANE_AWAITS_LOCK ||
	       lane->report.wanted == mesh->locks[object].report.state;
}

void npu_mesh_wake(struct npu_mesh *mesh, enum npu_lane_state state, uint32_t object,
		   uint64_t clock)
{
	struct npu_lane **list = wait_list(mesh, state, object);
	struct npu_lane *last = *list, *next = last ? last->next_waiter : NULL;

	*list = NULL;
	for (struct npu_lane *lane = NULL; lane != last; mesh->work++) {
		lane = next;
		next = lane->next_waiter;
		if (awaits(mesh, lane, state, object)) {
			lane->clock = max_u64(lane->clock, clock);
			npu_mesh_make_ready(mesh, lane);
		} else {
			append(list, lane);
		}
	}
}
