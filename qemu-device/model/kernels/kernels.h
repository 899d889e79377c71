/* SPDX-License-Identifier: MIT */
/*
 * All of the model's arithmetic, behind one table. The portable kernels state
 * the results, and the AVX2 ones give the same bytes sooner.
 */
#ifndef NPU_MODEL_KERNELS_H
#define NPU_MODEL_KERNELS_H

#include <npu/desc.h>

#include "util.h"

#define NPU_DPU_SOURCES (NPU_DPU_FIELDS - 1)
#define NPU_LUT_BINS 16

/* 64 f18, as kernels/f18.h holds them. */
struct npu_value {
	_Alignas(32) float lane[NPU_DPU_LANES];
};

/* A run of values. With a step of 0, one value serves every iteration. */
struct npu_source {
	const struct npu_value *value;
	size_t step;
};

/*
 * Iterations run in order, so a source may be the previous iteration's result.
 * It may not be this iteration's. All three sources point at something.
 */
typedef void npu_lane_fn(struct npu_value *dst, const struct npu_source *src, size_t count);
/* Values are @stride bytes apart on the stream. */
typedef void npu_load_fn(struct npu_value *dst, const uint8_t *beats, size_t stride, size_t count);
typedef void npu_store_fn(uint8_t *beats, size_t stride, struct npu_source src, size_t count);

/* The GEMM's micro-tile. */
#define NPU_GEMM_ROWS 6
#define NPU_GEMM_COLUMNS 16
/* The pitch of packed A, in words. A word is two int8 as int16, a float or an int32. */
#define NPU_GEMM_DEPTH 256

/* Turns @count elements into words. @count is a multiple of 16. */
typedef void npu_widen_fn(uint32_t *words, const uint8_t *elements, size_t count);
/* Packs one word of depth, from one row of B or two, into each panel of 16 columns. */
typedef void npu_pack_fn(uint32_t *panels, size_t panel_words, const uint8_t *rows, size_t pitch,
			 size_t columns);
/* Adds the product of 6 rows of packed A and one panel of B to @sums, with k rising. */
typedef void npu_tile_fn(uint32_t *sums, size_t pitch, const uint32_t *a, const uint32_t *b,
			 size_t depth);

struct npu_kernels {
	/* Moves and maddc have none: they are copies, and a madd. */
	npu_lane_fn *op[NPU_DPU_OPCODES];
	/* From beats of 64 bytes, and of 64 i32. */
	npu_load_fn *load[NPU_DPU_FORMATS];
	npu_load_fn *load_wide[NPU_DPU_FORMATS];
	npu_store_fn *store[NPU_DPU_FORMATS];

	npu_widen_fn *widen[NPU_DTYPES];
	npu_pack_fn *pack[NPU_DTYPES];
	npu_tile_fn *tile[NPU_DTYPES];
};

void npu_kernels_init(struct npu_kernels *kernels, bool portable);

void npu_kernels_add_portable_dpu(struct npu_kernels *kernels);
void npu_kernels_add_portable_gemm(struct npu_kernels *kernels);
void npu_kernels_add_avx2_dpu(struct npu_kernels *kernels);
void npu_kernels_add_avx2_gemm(struct npu_kernels *kernels);

#endif /* NPU_MODEL_KERNELS_H */
