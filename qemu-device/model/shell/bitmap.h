/* SPDX-License-Identifier: MIT */
/* A bit for each event. A summary keeps finding and clearing cheap when few are set. */
#ifndef NPU_MODEL_BITMAP_H
#define NPU_MODEL_BITMAP_H

#include <npu/regs.h>

#include "util.h"

#define NPU_BITMAP_WORDS (NPU_EVENT_COUNT / 64)

struct npu_bitmap {
	uint64_t word[NPU_BITMAP_WORDS];
	/* Which words are not zero. */
	uint64_t summary[NPU_BITMAP_WORDS / 64];
};

static inline void npu_bitmap_set(struct npu_bitmap *bitmap, unsigned int bit)
{
	bitmap->word[bit / 64] |= 1ULL << bit % 64;
	bitmap->summary[bit / 64 / 64] |= 1ULL << bit / 64 % 64;
}

/* Clears a bit, and says whether it was set. */
static inline bool npu_bitmap_take(struct npu_bitmap *bitmap, unsigned int bit)
{
	bool was_set = bitmap->word[bit / 64] >> bit % 64 & 1;

	bitmap->word[bit / 64] &= ~(1ULL << bit % 64);
	if (!bitmap->word[bit / 64])
		bitmap->summary[bit / 64 / 64] &= ~(1ULL << bit / 64 % 64);
	return was_set;
}

/* Takes the lowest bit that is set, or returns -1. */
static inline int npu_bitmap_take_first(struct npu_bitmap *bitmap)
{
	for (int i = 0; i < NPU_BITMAP_WORDS / 64; i++) {
		if (bitmap->summary[i]) {
			int word = i * 64 + __builtin_ctzll(bitmap->summary[i]);
			int bit = word * 64 + __builtin_ctzll(bitmap->word[word]);

			npu_bitmap_take(bitmap, bit);
			return bit;
		}
	}
	return -1;
}

static inline void npu_bitmap_clear(struct npu_bitmap *bitmap)
{
	for (int i = 0; i < NPU_BITMAP_WORDS / 64; i++)
		for (; bitmap->summary[i]; bitmap->summary[i] &= bitmap->summary[i] - 1)
			bitmap->word[i * 64 + __builtin_ctzll(bitmap->summary[i])] = 0;
}

#endif /* NPU_MODEL_BITMAP_H */
