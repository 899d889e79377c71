// SPDX-License-Identifier: MIT
#include "core/listing.h"

/* Well within a job's 32-bit size. */
#define MAX_LISTING_MIB 1024

void listing_free(struct listing *listing)
{
	free(listing->bytes.at);
	free(listing->origins.at);
	arena_free(&listing->arena);
}

int listing_mark(struct listing *listing, struct origin origin)
{
	struct origin *added = array_extend(&listing->origins, 1);

	if (!added)
		return -ENOMEM;
	*added = origin;
	added->offset = listing->bytes.count;
	return 0;
}

const struct origin *listing_origin(const struct listing *listing, uint32_t offset)
{
	static const struct origin none;

	for (size_t i = listing->origins.count; i--;)
		if (listing->origins.at[i].offset <= offset)
			return &listing->origins.at[i];
	return &none;
}

int listing_add(struct listing *listing, const void *descriptors, size_t size)
{
	uint8_t *to;

	if (size > ((size_t)MAX_LISTING_MIB << 20) - listing->bytes.count)
		return fail(E2BIG, "the descriptors pass the limit of %d MiB", MAX_LISTING_MIB);
	to = array_extend(&listing->bytes, size);
	if (!to)
		return -ENOMEM;
	if (size)
		memcpy(to, descriptors, size);
	return 0;
}

int listing_add_desc(struct listing *listing, const struct npu_desc_header *header)
{
	return listing_add(listing, header, (size_t)header->size * NPU_DESC_UNIT);
}

int check_event(unsigned int event)
{
	if (event >= NPU_EVENT_COUNT)
		return fail(EINVAL, "there is no event %u: an event id is 16 bits", event);
	return 0;
}

int listing_add_event(struct listing *listing, enum npu_opcode opcode, unsigned int event, bool irq)
{
	const struct npu_desc_bare desc = {
		.header = { .opcode = opcode,
			    .flags = irq ? NPU_EVENT_IRQ : 0,
			    .size = 1,
			    .tag = event },
	};
	int ret = check_event(event);

	return ret ? ret : listing_add(listing, &desc, sizeof(desc));
}

int listing_add_dpu_load(struct listing *listing, unsigned int start, const uint32_t *words,
			 size_t count)
{
	union npu_desc desc;

	if (start > NPU_DPU_WORDS || count > NPU_DPU_WORDS - start)
		return fail(EINVAL, "%zu words at %u do not fit the %d of instruction memory",
			    count, start, NPU_DPU_WORDS);

	memset(&desc, 0, sizeof(desc));
	desc.header.opcode = NPU_OP_DPU_LOAD;
	desc.header.size = NPU_DPU_LOAD_UNITS(count);
	desc.dpu_load.start = start;
	desc.dpu_load.count = count;
	if (count)
		memcpy(desc.dpu_load.words, words, count * sizeof(*words));
	return listing_add_desc(listing, &desc.header);
}

int listing_add_dpu_run(struct listing *listing, const struct npu_cmd *cmd,
			const struct npu_stream *streams)
{
	struct npu_desc_dpu_run desc = {
		.header = { .opcode = NPU_OP_DPU_RUN, .size = sizeof(desc) / NPU_DESC_UNIT },
		.cmd = *cmd,
	};

	for (unsigned int port = 0; port < NPU_PORTS; port++)
		desc.stream[port] = streams ? streams[port] :
					      (struct npu_stream){ .flags = NPU_STREAM_KEEP };
	return listing_add(listing, &desc, sizeof(desc));
}
