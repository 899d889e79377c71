// SPDX-License-Identifier: MIT
/* Changes to a program, before it is loaded, for those who want to see it work. */
#include <npu/trace.h>
#include <npurt-trace.h>

#include "core/program.h"

/* Far from the buffers, so that a stray address still faults. */
#define LOWEST_TRACE_ADDRESS (1ULL << 40)
#define GUARD_BYTES (1ULL << 20)

static int add_trace_extent(struct npurt_program *program, uint64_t size)
{
	uint64_t address = LOWEST_TRACE_ADDRESS;
	size_t at = 0, count = program->extents.count;
	struct extent *extents;

	if (!array_extend(&program->extents, 1))
		return -ENOMEM;
	extents = program->extents.at;
	for (; at < count && extents[at].start < address + size + GUARD_BYTES; at++)
		if (extents[at].end + GUARD_BYTES > address)
			address = align_up(extents[at].end + GUARD_BYTES, GUARD_BYTES);
	memmove(extents + at + 1, extents + at, (count - at) * sizeof(*extents));
	extents[at] = (struct extent){ address, address + size };
	program->trace_address = address;
	return 0;
}

/* Each of a schedule's descriptors makes one record, except the one that starts the trace. */
static void limit_trace(struct npurt_program *program)
{
	const struct npu_desc_header *header = NULL;

	program->trace_limit = program->mesh ? UINT64_MAX : 0;
	while (!program->mesh && (header = program_next_descriptor(program, header)))
		program->trace_limit += header->opcode != NPU_OP_TRACE;
}

int npurt_program_trace(struct npurt_program *program, uint32_t records)
{
	struct npu_desc_trace desc = {
		.header = { .opcode = NPU_OP_TRACE, .size = 1 },
		.capacity = records,
	};
	int ret;

	if (program->work.device || program->trace_address)
		return fail_at(EBUSY, ((struct place){ program->file }),
			       "the program is already %s",
			       program->work.device ? "loaded" : "traced");
	ret = add_trace_extent(program,
			       sizeof(struct npu_trace_header) +
				       (uint64_t)records * sizeof(struct npu_trace_record));
	desc.address = program->trace_address;
	if (!ret)
		ret = listing_prepend(&program->work.listing, &desc.header);
	if (ret)
		return ret;
	program->trace_capacity = records;
	program->size += sizeof(desc);
	limit_trace(program);
	return 0;
}

uint64_t npurt_program_progress(const struct npurt_program *program)
{
	const struct npu_trace_header *header;
	uint64_t count;

	if (!program->work.device || !program->trace_address)
		return 0;
	header = program_data(program, program->trace_address);
	count = __atomic_load_n(&header->count, __ATOMIC_RELAXED);
	return count < program->trace_limit ? count : program->trace_limit;
}

struct flag {
	bool set, awaited_from_host;
};

static void follow_events(const struct npurt_program *program, struct flag *flags)
{
	const struct npu_desc_header *header = NULL;

	while ((header = program_next_descriptor(program, header))) {
		if (header->opcode == NPU_OP_EVENT_SIGNAL) {
			flags[header->tag].set = true;
		} else if (header->opcode == NPU_OP_EVENT_WAIT) {
			flags[header->tag].awaited_from_host |= !flags[header->tag].set;
			flags[header->tag].set = false;
		}
	}
}

/* What remains leaves other events set than the whole did, and may wait for the host less. */
static int cut(struct npurt_program *program, size_t size)
{
	struct flag *flags = zalloc(NPU_EVENT_COUNT, sizeof(*flags));
	struct listing *listing = &program->work.listing;
	int ret = 0;

	if (!flags)
		return -ENOMEM;
	program->size = size;
	listing_truncate(listing, size);
	limit_trace(program);
	follow_events(program, flags);

	for (size_t i = 0; i < program->events.count; i++)
		if (!flags[program->events.at[i].id].awaited_from_host)
			program->events.at[i].host_wait_line = 0;
	for (unsigned int id = 0; !ret && id < NPU_EVENT_COUNT; id++)
		if (flags[id].set)
			ret = listing_add_event(listing, NPU_OP_EVENT_WAIT, id, false);
	free(flags);
	return ret;
}

int npurt_program_stop_after(struct npurt_program *program, const char *op)
{
	struct listing *listing = &program->work.listing;
	struct place place = { program->file };

	if (program->work.device)
		return fail_at(EBUSY, place, "the program is already loaded");
	if (program->mesh)
		return fail_at(EOPNOTSUPP, place, "only a schedule can stop after an op");
	for (size_t i = listing->origins.count; i--;) {
		const struct origin *origin = &listing->origins.at[i];

		if (!origin->op || origin->offset >= program->size || strcmp(origin->op, op) != 0)
			continue;
		if (i + 1 < listing->origins.count && origin[1].offset < program->size)
			return cut(program, origin[1].offset);
		return 0;
	}
	return fail_at(ENOENT, place, "there is no op %.255s", op);
}
