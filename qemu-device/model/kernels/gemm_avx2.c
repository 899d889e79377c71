// SPDX-License-Identifier: MIT
#include <immintrin.h>

#include "kernels/kernels.h"

#define INLINE static inline __attribute__((always_inline))

INLINE __m128i load_16_bytes(const uint8_t *bytes)
{
	return _mm_loadu_si128((const __m128i_u *)bytes);
}

static void widen_int8(uint32_t *words, const uint8_t *elements, size_t count)
{
	for (size_t i = 0; i < count; i += 16)
		*(__m256i *)(words + i / 2) = _mm256_cvtepi8_epi16(load_16_bytes(elements + i));
}

static void pack_int8(uint32_t *panels, size_t panel_words, const uint8_t *rows, size_t pitch,
		      size_t columns)
{
	for (size_t i = 0; i < columns; i += NPU_GEMM_COLUMNS, panels += panel_words) {
		__m128i even = load_16_bytes(rows + i), odd = load_16_bytes(rows + pitch + i);

		((__m256i *)panels)[0] = _mm256_cvtepi8_epi16(_mm_unpacklo_epi8(even, odd));
		((__m256i *)panels)[1] = _mm256_cvtepi8_epi16(_mm_unpackhi_epi8(even, odd));
	}
}

static void widen_fp16(uint32_t *words, const uint8_t *elements, size_t count)
{
	for (size_t i = 0; i < count; i += 8)
		*(__m256 *)(words + i) = _mm256_cvtph_ps(load_16_bytes(elements + 2 * i));
}

static void pack_fp16(uint32_t *panels, size_t panel_words, const uint8_t *rows, size_t pitch,
		      size_t columns)
{
	(void)pitch;
	for (size_t i = 0; i < columns; i += NPU_GEMM_COLUMNS, panels += panel_words)
		widen_fp16(panels, rows + 2 * i, NPU_GEMM_COLUMNS);
}

/* The empty asm stops GCC from moving the additions away and spilling the products. */
INLINE __m256i madd_int8(__m256i sum, __m256i a, __m256i b)
{
	sum = _mm256_add_epi32(sum, _mm256_madd_epi16(a, b));
	__asm__("" : "+x"(sum));
	return sum;
}

INLINE __m256i madd_int32(__m256i sum, __m256i a, __m256i b)
{
	return _mm256_add_epi32(sum, _mm256_mullo_epi32(a, b));
}

INLINE __m256i madd_float(__m256i sum, __m256i a, __m256i b)
{
	return (__m256i)_mm256_fmadd_ps((__m256)a, (__m256)b, (__m256)sum);
}

/* Twelve sums, two vectors of B and one of A leave a register for a product. */
INLINE void tile(__m256i (*madd)(__m256i, __m256i, __m256i), uint32_t *sums, size_t pitch,
		 const uint32_t *a, const uint32_t *b, size_t depth)
{
	__m256i left[NPU_GEMM_ROWS], right[NPU_GEMM_ROWS];

#pragma GCC unroll 6
	for (size_t row = 0; row < NPU_GEMM_ROWS; row++) {
		left[row] = ((__m256i *)(sums + row * pitch))[0];
		right[row] = ((__m256i *)(sums + row * pitch))[1];
		__builtin_prefetch(sums + (row + NPU_GEMM_ROWS) * pitch);
	}
	for (size_t k = 0; k < depth; k++, b += NPU_GEMM_COLUMNS) {
		__m256i b_left = ((const __m256i *)b)[0], b_right = ((const __m256i *)b)[1];

#pragma GCC unroll 6
		for (size_t row = 0; row < NPU_GEMM_ROWS; row++) {
			__m256i word = _mm256_set1_epi32((int)a[row * NPU_GEMM_DEPTH + k]);

			left[row] = madd(left[row], word, b_left);
			right[row] = madd(right[row], word, b_right);
		}
	}
#pragma GCC unroll 6
	for (size_t row = 0; row < NPU_GEMM_ROWS; row++) {
		((__m256i *)(sums + row * pitch))[0] = left[row];
		((__m256i *)(sums + row * pitch))[1] = right[row];
	}
}

#define TILE_KERNEL(kind)                                                        \
	static void tile_##kind(uint32_t *sums, size_t pitch, const uint32_t *a, \
				const uint32_t *b, size_t depth)                 \
	{                                                                        \
		tile(madd_##kind, sums, pitch, a, b, depth);                     \
	}

TILE_KERNEL(int8)
TILE_KERNEL(int32)
TILE_KERNEL(float)

void npu_kernels_add_avx2_gemm(struct npu_kernels *kernels)
{
	kernels->widen[NPU_DTYPE_INT8] = widen_int8;
	kernels->widen[NPU_DTYPE_FP16] = widen_fp16;
	kernels->pack[NPU_DTYPE_INT8] = pack_int8;
	kernels->pack[NPU_DTYPE_FP16] = pack_fp16;

	kernels->tile[NPU_DTYPE_INT8] = tile_int8;
	kernels->tile[NPU_DTYPE_FP16] = tile_float;
	kernels->tile[NPU_DTYPE_BF16] = tile_float;
	kernels->tile[NPU_DTYPE_FP8] = tile_float;
	kernels->tile[NPU_DTYPE_INT32] = tile_int32;
}
