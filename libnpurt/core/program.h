/* SPDX-License-Identifier: MIT */
/* What a front end makes: named buffers at fixed addresses, and descriptors. */
#ifndef NPURT_PROGRAM_H
#define NPURT_PROGRAM_H

#include "core/work.h"

/* Addresses [start, end). */
struct extent {
	uint64_t start, end;
};

struct npurt_program {
	/* The listing's arena holds every name here too. */
	struct work work;
	const char *file;
	struct warnings warnings;

	ARRAY(struct npurt_buffer_info) buffers;
	struct names buffer_names;
	/* The buffers' memory: in order, and merged where it touches. */
	ARRAY(struct extent) extents;

	ARRAY(struct npurt_event_info) events;
	/*
	 * The size of the program proper. The rest of the listing waits for the events
	 * that it leaves set, so as to clear them on a queue where events last.
	 */
	size_t size;

	/* Once loaded: the buffers, then the descriptors. */
	struct memory memory;
};

int program_new(const char *file, struct npurt_program **program);
/* The extent that holds an address, or NULL. */
const struct extent *find_extent(const struct extent *extents, size_t count, uint64_t address);

#endif /* NPURT_PROGRAM_H */
