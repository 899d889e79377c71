// SPDX-License-Identifier: MIT
#include "kernels/dtype.h"
#include "kernels/kernels.h"

static uint32_t int8_pair(uint8_t low, uint8_t high)
{
	return (uint16_t)(int8_t)low | (uint32_t)(int8_t)high << 16;
}

static void widen_int8(uint32_t *words, const uint8_t *elements, size_t count)
{
	for (size_t i = 0; i < count / 2; i++)
		words[i] = int8_pair(elements[2 * i], elements[2 * i + 1]);
}

static void pack_int8(uint32_t *panels, size_t panel_words, const uint8_t *rows, size_t pitch,
		      size_t columns)
{
	for (size_t first = 0; first < columns; first += NPU_GEMM_COLUMNS, panels += panel_words)
		for (size_t i = 0; i < NPU_GEMM_COLUMNS; i++)
			panels[i] = int8_pair(rows[first + i], rows[pitch + first + i]);
}

static uint32_t fp16_word(const uint8_t *element)
{
	return f32_bits(f16_to_float(load_u16(element)));
}

static uint32_t bf16_word(const uint8_t *element)
{
	return f32_bits(bf16_to_float(load_u16(element)));
}

static uint32_t fp8_word(const uint8_t *element)
{
	return f32_bits(fp8_to_float(*element));
}

/* For the types that take a word an element. */
#define PACK_KERNELS(dtype, to_word, size)                                                    \
	static void widen_##dtype(uint32_t *words, const uint8_t *elements, size_t count)     \
	{                                                                                     \
		for (size_t i = 0; i < count; i++)                                            \
			words[i] = to_word(&elements[i * (size)]);                            \
	}                                                                                     \
                                                                                              \
	static void pack_##dtype(uint32_t *panels, size_t panel_words, const uint8_t *rows,   \
				 size_t pitch, size_t columns)                                \
	{                                                                                     \
		(void)pitch;                                                                  \
		for (size_t i = 0; i < columns; i += NPU_GEMM_COLUMNS, panels += panel_words) \
			widen_##dtype(panels, &rows[i * (size)], NPU_GEMM_COLUMNS);           \
	}

PACK_KERNELS(fp16, fp16_word, 2)
PACK_KERNELS(bf16, bf16_word, 2)
PACK_KERNELS(fp8, fp8_word, 1)
PACK_KERNELS(int32, load_u32, 4)

static uint32_t madd_int8(uint32_t sum, uint32_t a, uint32_t b)
{
	return sum + (int16_t)a * (int16_t)b + (int16_t)(a >> 16) * (int16_t)(b >> 16);
}

static uint32_t madd_int32(uint32_t sum, uint32_t a, uint32_t b)
{
	return sum + a * b;
}

/* The product is exact in a double and has few bits, so this rounds as fmaf() does. */
static uint32_t madd_float(uint32_t sum, uint32_t a, uint32_t b)
{
	return f32_bits((float)((double)f32_from_bits(a) * f32_from_bits(b) + f32_from_bits(sum)));
}

#define TILE_KERNEL(kind)                                                                   \
	static void tile_##kind(uint32_t *restrict sums, size_t pitch, const uint32_t *a,   \
				const uint32_t *b, size_t depth)                            \
	{                                                                                   \
		for (size_t row = 0; row < NPU_GEMM_ROWS; row++, sums += pitch)             \
			for (size_t k = 0; k < depth; k++)                                  \
				for (size_t i = 0; i < NPU_GEMM_COLUMNS; i++)               \
					sums[i] = madd_##kind(sums[i],                      \
							      a[row * NPU_GEMM_DEPTH + k],  \
							      b[k * NPU_GEMM_COLUMNS + i]); \
	}

TILE_KERNEL(int8)
TILE_KERNEL(int32)
TILE_KERNEL(float)

static void add(struct npu_kernels *kernels, enum npu_dtype dtype, npu_widen_fn *widen,
		npu_pack_fn *pack, npu_tile_fn *tile)
{
	kernels->widen[dtype] = widen;
	kernels->pack[dtype] = pack;
	kernels->tile[dtype] = tile;
}

void npu_kernels_add_portable_gemm(struct npu_kernels *kernels)
{
	add(kernels, NPU_DTYPE_INT8, widen_int8, pack_int8, tile_int8);
	add(kernels, NPU_DTYPE_FP16, widen_fp16, pack_fp16, tile_float);
	add(kernels, NPU_DTYPE_BF16, widen_bf16, pack_bf16, tile_float);
	add(kernels, NPU_DTYPE_FP8, widen_fp8, pack_fp8, tile_float);
	add(kernels, NPU_DTYPE_INT32, widen_int32, pack_int32, tile_int32);
}
