// SPDX-License-Identifier: MIT
/* A head takes a cycle for each link, and a link carries one packet's flits at a time. */
#include "mesh/mesh.h"

static void fly_straight(struct npu_mesh *mesh, struct npu_flight *flight, int hops,
			 enum npu_direction forward, const struct npu_link_report *traffic)
{
	unsigned int direction = forward + (hops < 0), count = hops < 0 ? -hops : hops;
	int stride = npu_direction_stride(direction, mesh->launch.side);
	uint64_t clock = flight->clock;

	for (unsigned int i = 0; i < count; i++, flight->tile += stride) {
		struct npu_link *link = &mesh->links[flight->tile][direction];

		clock = max_u64(clock, link->free_at);
		link->free_at = clock++ + traffic->flits;
		link->report.packets += traffic->packets;
		link->report.bytes += traffic->bytes;
		link->report.flits += traffic->flits;
	}
	flight->held_up += clock - flight->clock - count;
	flight->clock = clock;
	mesh->work += count;
}

void npu_mesh_fly(struct npu_mesh *mesh, struct npu_flight *flight, unsigned int tile,
		  const struct npu_link_report *traffic)
{
	int side = mesh->launch.side, from = flight->tile, to = tile;

	fly_straight(mesh, flight, to % side - from % side, NPU_EAST, traffic);
	fly_straight(mesh, flight, to / side - from / side, NPU_SOUTH, traffic);
}
