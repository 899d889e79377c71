/* SPDX-License-Identifier: MIT */
/* A descriptor stream being built, which remembers where each part came from. */
#ifndef NPURT_LISTING_H
#define NPURT_LISTING_H

#include "util/diag.h"

/* The origin of the descriptors from an offset on. The listing's arena holds what it points to. */
struct origin {
	uint32_t offset;
	struct place place;
	/* The op's id, or NULL. */
	const char *op;
	/* For DPU code: its file, and the line of each word in instruction memory. */
	const char *code_file;
	const uint32_t *code_lines;
	uint32_t code_words;
};

/* All zeros is empty. */
struct listing {
	ARRAY(uint8_t) bytes;
	ARRAY(struct origin) origins;
	struct arena arena;
};

void listing_free(struct listing *listing);

/* Sets the origin of what is added next. */
int listing_mark(struct listing *listing, struct origin origin);
/* Never NULL: an origin with nothing in it stands for none. */
const struct origin *listing_origin(const struct listing *listing, uint32_t offset);

int listing_add(struct listing *listing, const void *descriptors, size_t size);
/* Takes the size from the header. */
int listing_add_desc(struct listing *listing, const struct npu_desc_header *header);
int listing_add_event(struct listing *listing, enum npu_opcode opcode, unsigned int event,
		      bool irq);
int listing_add_dpu_load(struct listing *listing, unsigned int start, const uint32_t *words,
			 size_t count);
/* NULL keeps the streams. */
int listing_add_dpu_run(struct listing *listing, const struct npu_cmd *cmd,
			const struct npu_stream *streams);

int check_event(unsigned int event);

#endif /* NPURT_LISTING_H */
