// SPDX-License-Identifier: MIT
/* The DMAs. A plain copy is one row. */
#include <string.h>

#include "reference.h"

void ref_move_rows(uint8_t *dst, const uint8_t *src, size_t row_bytes,
		   const struct ref_level *levels, size_t depth)
{
	if (!depth) {
		memmove(dst, src, row_bytes);
		return;
	}
	depth--;
	for (ptrdiff_t i = 0; i < (ptrdiff_t)levels[depth].count; i++)
		ref_move_rows(dst + i * levels[depth].dst_stride,
			      src + i * levels[depth].src_stride, row_bytes, levels, depth);
}

void ref_gather(uint8_t *packed, const uint8_t *memory, const struct ref_piece *pieces,
		size_t count)
{
	for (size_t i = 0; i < count; packed += pieces[i++].size)
		memcpy(packed, memory + pieces[i].offset, pieces[i].size);
}

void ref_scatter(uint8_t *memory, const uint8_t *packed, const struct ref_piece *pieces,
		 size_t count)
{
	for (size_t i = 0; i < count; packed += pieces[i++].size)
		memcpy(memory + pieces[i].offset, packed, pieces[i].size);
}
