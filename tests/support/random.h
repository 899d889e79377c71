/* SPDX-License-Identifier: MIT */
/* Seeded values, the same on every machine: xorshift64*, whose state must not be 0. */
#ifndef TEST_RANDOM_H
#define TEST_RANDOM_H

#include <stddef.h>
#include <stdint.h>

static inline uint32_t random_u32(uint64_t *state)
{
	*state ^= *state >> 12;
	*state ^= *state << 25;
	*state ^= *state >> 27;
	return *state * 0x2545f4914f6cdd1d >> 32;
}

/* From @low to @high, both included. */
static inline int random_between(uint64_t *state, int low, int high)
{
	return low + (int)(random_u32(state) % (uint32_t)(high - low + 1));
}

static inline void random_fill(uint64_t *state, void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((uint8_t *)bytes)[i] = random_u32(state);
}

#endif /* TEST_RANDOM_H */
