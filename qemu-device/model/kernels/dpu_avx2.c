// SPDX-License-Identifier: MIT
/*
 * Each kernel first computes a value with a shortcut that is right for ordinary
 * numbers, while noting how far its lanes strayed. Only a value with a NaN, or a
 * huge or subnormal lane, is computed again with the full rules.
 */
#include <immintrin.h>
#include <math.h>

#include "kernels/f18.h"
#include "kernels/kernels.h"

#define INLINE static inline __attribute__((always_inline))
#define VECTORS (NPU_DPU_LANES / 8)
#define PREFETCH_BYTES 2048

/*
 * A result from here up takes the full rules. It is low enough that a madd need
 * not look at its product: one that overflows leaves a sum of at least 2^53.
 */
#define LARGE 0x1p52f

/* What the lanes of a value have held. A null pointer to this asks for the full rules. */
struct range {
	/* Magnitudes, as bits. */
	__m256i highest;
	/* The same plus INT32_MAX, which wraps for all but zero, so that zero counts as large. */
	__m256i lowest;
	__m256 nan;
};

INLINE __m256i splat(uint32_t bits)
{
	return _mm256_set1_epi32((int)bits);
}

INLINE __m256 splat_bits(uint32_t bits)
{
	return _mm256_castsi256_ps(splat(bits));
}

INLINE __m256 is_nan(__m256 x)
{
	return _mm256_cmp_ps(x, x, _CMP_UNORD_Q);
}

INLINE __m256 quiet(__m256 x)
{
	return _mm256_blendv_ps(x, splat_bits(F32_NAN), is_nan(x));
}

INLINE struct range range_start(void)
{
	return (struct range){ splat(0), splat(INT32_MAX), splat_bits(0) };
}

INLINE bool range_is_ordinary(const struct range *seen)
{
	__m256i large = _mm256_cmpgt_epi32(seen->highest, splat(f32_bits(LARGE) - 1));
	__m256i tiny = _mm256_cmpgt_epi32(splat(f32_bits(F18_MIN_NORMAL) + INT32_MAX),
					  seen->lowest);

	return !_mm256_movemask_ps(
		_mm256_castsi256_ps(large | tiny | _mm256_castps_si256(seen->nan)));
}

INLINE __m256i magnitude_bits(__m256 x)
{
	return _mm256_castps_si256(x) & splat(~F32_SIGN);
}

INLINE void note_highest(struct range *seen, __m256 x)
{
	seen->highest = _mm256_max_epi32(seen->highest, magnitude_bits(x));
}

INLINE void note_lowest(struct range *seen, __m256 x)
{
	seen->lowest = _mm256_min_epi32(seen->lowest,
					_mm256_add_epi32(magnitude_bits(x), splat(INT32_MAX)));
}

/* Veltkamp's split. Its upper part is the nearest 11 bits, ties to even, and keeps a zero's sign. */
INLINE __m256 round_normal(__m256 x)
{
	__m256 scaled = x * (float)((1 << F18_DROPPED) + 1);

	return scaled - (scaled - x);
}

INLINE __m256 round_any(__m256 x)
{
	__m256 sign = _mm256_and_ps(x, splat_bits(F32_SIGN));
	__m256 magnitude = _mm256_xor_ps(x, sign);
	__m256 whole = _mm256_set1_ps(F18_MIN_SUBNORMAL * 0x1p23f);
	__m256 tiny = _mm256_cmp_ps(magnitude, _mm256_set1_ps(F18_MIN_NORMAL), _CMP_LT_OQ);
	__m256 huge = _mm256_cmp_ps(magnitude, _mm256_set1_ps(F18_OVERFLOW), _CMP_GE_OQ);
	__m256 rounded = round_normal(magnitude);

	rounded = _mm256_blendv_ps(rounded, magnitude + whole - whole, tiny);
	rounded = _mm256_blendv_ps(rounded, splat_bits(F32_INFINITY), huge);
	return _mm256_blendv_ps(_mm256_or_ps(rounded, sign), splat_bits(F32_NAN), is_nan(x));
}

/* A sum of two f18 that is subnormal is exact, so it needs no lower bound. */
INLINE __m256 round_sum(struct range *seen, __m256 x)
{
	if (!seen)
		return round_any(x);
	note_highest(seen, x);
	return round_normal(x);
}

/* Leaves the upper bound to the caller. */
INLINE __m256 round_product(struct range *seen, __m256 x)
{
	if (!seen)
		return round_any(x);
	note_lowest(seen, x);
	return round_normal(x);
}

/* One vector of each source. */
struct operands {
	__m256 a, b, c;
};

INLINE __m256 mul(struct range *seen, struct operands in)
{
	if (seen)
		note_highest(seen, in.a * in.b);
	return round_product(seen, in.a * in.b);
}

INLINE __m256 add(struct range *seen, struct operands in)
{
	return round_sum(seen, in.a + in.b);
}

INLINE __m256 sub(struct range *seen, struct operands in)
{
	return round_sum(seen, in.a - in.b);
}

INLINE __m256 madd(struct range *seen, struct operands in)
{
	return round_sum(seen, round_product(seen, in.a * in.b) + in.c);
}

INLINE __m256 neg(struct range *seen, struct operands in)
{
	(void)seen;
	return _mm256_xor_ps(in.a, splat_bits(F32_SIGN));
}

INLINE __m256 prelu(struct range *seen, struct operands in)
{
	return _mm256_blendv_ps(in.a, mul(seen, in),
				_mm256_cmp_ps(in.a, _mm256_setzero_ps(), _CMP_LT_OQ));
}

/* x86 returns its second operand on a tie, so both orders together settle the sign of zero. */
INLINE __m256 extreme(struct range *seen, __m256 a, __m256 b, bool largest)
{
	__m256 result;

	if (seen) {
		seen->nan = _mm256_or_ps(seen->nan, _mm256_cmp_ps(a, b, _CMP_UNORD_Q));
	} else {
		a = _mm256_blendv_ps(a, b, is_nan(a));
		b = _mm256_blendv_ps(b, a, is_nan(b));
	}
	result = largest ? _mm256_and_ps(_mm256_max_ps(a, b), _mm256_max_ps(b, a)) :
			   _mm256_or_ps(_mm256_min_ps(a, b), _mm256_min_ps(b, a));
	return seen ? result : quiet(result);
}

INLINE __m256 max(struct range *seen, struct operands in)
{
	return extreme(seen, in.a, in.b, true);
}

INLINE __m256 min(struct range *seen, struct operands in)
{
	return extreme(seen, in.a, in.b, false);
}

/* One value of each source. */
struct values {
	const __m256 *a, *b, *c;
};

typedef __m256 vector_fn(struct range *seen, struct operands in);

INLINE struct values values_at(const struct npu_source *src, size_t iteration)
{
	return (struct values){
		(const __m256 *)&src[0].value[iteration * src[0].step],
		(const __m256 *)&src[1].value[iteration * src[1].step],
		(const __m256 *)&src[2].value[iteration * src[2].step],
	};
}

INLINE void each_lane(vector_fn *op, struct range *seen, __m256 *dst, struct values in)
{
#pragma GCC unroll 8
	for (size_t v = 0; v < VECTORS; v++)
		dst[v] = op(seen, (struct operands){ in.a[v], in.b[v], in.c[v] });
}

/* Within each half, combines the neighbours in x and then those in y. */
INLINE __m256 pairs(vector_fn *op, struct range *seen, __m256 x, __m256 y)
{
	return op(seen, (struct operands){ .a = _mm256_shuffle_ps(x, y, 0x88),
					   .b = _mm256_shuffle_ps(x, y, 0xdd) });
}

/* Combines the halves of x, and those of y. */
INLINE __m256 halves(vector_fn *op, struct range *seen, __m256 x, __m256 y)
{
	return op(seen, (struct operands){ .a = _mm256_permute2f128_ps(x, y, 0x20),
					   .b = _mm256_permute2f128_ps(x, y, 0x31) });
}

/* Each half gets the results of the same half of four vectors. */
INLINE __m256 quads(vector_fn *op, struct range *seen, const __m256 *x)
{
	return pairs(op, seen, pairs(op, seen, x[0], x[1]), pairs(op, seen, x[2], x[3]));
}

INLINE void reduce(vector_fn *op, struct range *seen, __m256 *dst, struct values in)
{
	__m256 tree = halves(op, seen, quads(op, seen, in.a), quads(op, seen, in.a + 4));

	tree = pairs(op, seen, tree, tree);
	tree = pairs(op, seen, tree, tree);
	tree = halves(op, seen, tree, tree);
	for (size_t v = 0; v < VECTORS; v++)
		dst[v] = tree;
}

/* The sources are copied, or every store would make the compiler read them again. */
#define LANE_KERNEL(name, how, op)                                                          \
	static void name(struct npu_value *dst, const struct npu_source *src, size_t count) \
	{                                                                                   \
		const struct npu_source own[] = { src[0], src[1], src[2] };                 \
                                                                                            \
		for (size_t i = 0; i < count; i++) {                                        \
			struct values in = values_at(own, i);                               \
			struct range seen = range_start();                                  \
                                                                                            \
			how(op, &seen, (__m256 *)&dst[i], in);                              \
			if (__builtin_expect(!range_is_ordinary(&seen), 0))                 \
				how(op, NULL, (__m256 *)&dst[i], in);                       \
		}                                                                           \
	}

LANE_KERNEL(op_madd, each_lane, madd)
LANE_KERNEL(op_mul, each_lane, mul)
LANE_KERNEL(op_add, each_lane, add)
LANE_KERNEL(op_sub, each_lane, sub)
LANE_KERNEL(op_neg, each_lane, neg)
LANE_KERNEL(op_max, each_lane, max)
LANE_KERNEL(op_min, each_lane, min)
LANE_KERNEL(op_prelu, each_lane, prelu)
LANE_KERNEL(op_maxr, reduce, max)
LANE_KERNEL(op_minr, reduce, min)
LANE_KERNEL(op_sumr, reduce, add)

/*
 * The first bin above x is also the first place where the bins' running maximum
 * is above x. That can be searched by halving, whatever the bins hold.
 */
static void running_maximum(float *limits, const float *bins)
{
	float highest = -INFINITY;

	for (size_t bin = 0; bin < NPU_LUT_BINS; bin++) {
		highest = bins[bin] > highest ? bins[bin] : highest;
		limits[bin] = highest;
	}
}

INLINE __m256 pick(const __m256 *table, __m256i index, __m256 upper)
{
	return _mm256_blendv_ps(_mm256_permutevar8x32_ps(table[0], index),
				_mm256_permutevar8x32_ps(table[1], index), upper);
}

INLINE void lut(struct range *seen, __m256 *dst, struct values in, const float *limits)
{
	for (size_t v = 0; v < VECTORS; v++) {
		__m256 x = in.a[v];
		__m256 upper = _mm256_cmp_ps(x, _mm256_set1_ps(limits[7]), _CMP_GE_OQ);
		__m256 found = _mm256_cmp_ps(x, _mm256_set1_ps(limits[15]), _CMP_LT_OQ);
		__m256i bin = splat(0);
		struct operands line = { .a = x };

#pragma GCC unroll 3
		for (unsigned int half = 4; half; half /= 2) {
			__m256 limit = pick((const __m256 *)limits, bin | splat(half - 1), upper);

			bin |= _mm256_castps_si256(_mm256_cmp_ps(x, limit, _CMP_GE_OQ)) &
			       splat(half);
		}
		line.b = pick(in.b + 2, bin, upper);
		line.c = pick(in.b + 4, bin, upper);
		dst[v] = _mm256_and_ps(madd(seen, line), found);
	}
}

static void op_lut(struct npu_value *dst, const struct npu_source *src, size_t count)
{
	_Alignas(32) float limits[NPU_LUT_BINS];

	for (size_t i = 0; i < count; i++) {
		struct values in = values_at(src, i);
		struct range seen = range_start();

		if (!i || src[1].step)
			running_maximum(limits, (const float *)in.b);
		lut(&seen, (__m256 *)&dst[i], in, limits);
		if (__builtin_expect(!range_is_ordinary(&seen), 0))
			lut(NULL, (__m256 *)&dst[i], in, limits);
	}
}

INLINE __m256 from_i8(const uint8_t *beats, size_t v)
{
	return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadu_si64(beats + 8 * v)));
}

INLINE __m256 from_f16(const uint8_t *beats, size_t v)
{
	return quiet(_mm256_cvtph_ps(_mm_loadu_si128((const __m128i_u *)beats + v)));
}

INLINE __m256 from_f32(const uint8_t *beats, size_t v)
{
	return round_any(_mm256_castsi256_ps(_mm256_loadu_si256((const __m256i_u *)beats + v)));
}

/* As f18_from_i32(). */
INLINE __m256 from_i32(const uint8_t *beats, size_t v)
{
	__m256i value = _mm256_loadu_si256((const __m256i_u *)beats + v);
	__m256i large = _mm256_cmpgt_epi32(_mm256_abs_epi32(value), splat(1 << 24));
	__m256i low = large & splat(0xff);

	value = _mm256_andnot_si256(low, value | _mm256_add_epi32(value & low, low));
	return round_normal(_mm256_cvtepi32_ps(value));
}

/* Beats mostly lie in the stream's own memory. Those of a later batch can arrive meanwhile. */
INLINE void prefetch_ahead(const uint8_t *beats)
{
	_mm_prefetch((const char *)((uintptr_t)beats + PREFETCH_BYTES), _MM_HINT_T1);
}

#define LOAD_KERNEL(format)                                                                   \
	static void load_##format(struct npu_value *dst, const uint8_t *beats, size_t stride, \
				  size_t count)                                               \
	{                                                                                     \
		for (size_t i = 0; i < count; i++, beats += stride) {                         \
			prefetch_ahead(beats);                                                \
			_Pragma("GCC unroll 8") for (size_t v = 0; v < VECTORS; v++)(         \
				(__m256 *)&dst[i])[v] = from_##format(beats, v);              \
		}                                                                             \
	}

LOAD_KERNEL(i8)
LOAD_KERNEL(f16)
LOAD_KERNEL(f32)
LOAD_KERNEL(i32)

INLINE __m256i to_i16(__m256 low, __m256 high)
{
	return _mm256_packs_epi32(_mm256_cvtps_epi32(low), _mm256_cvtps_epi32(high));
}

INLINE __m256 tame(__m256 x)
{
	return _mm256_andnot_ps(is_nan(x), _mm256_min_ps(x, _mm256_set1_ps(INT8_MAX)));
}

/* Packing saturates. But a NaN, or a lane too large for an i32, comes out as the most negative. */
INLINE __m256i to_i8(const __m256 *x)
{
	__m256i low = to_i16(x[0], x[1]), high = to_i16(x[2], x[3]);
	__m256i suspect = _mm256_cmpeq_epi16(_mm256_min_epi16(low, high),
					     _mm256_set1_epi16(INT16_MIN));

	if (__builtin_expect(_mm256_movemask_epi8(suspect), 0)) {
		low = to_i16(tame(x[0]), tame(x[1]));
		high = to_i16(tame(x[2]), tame(x[3]));
	}
	return _mm256_permutevar8x32_epi32(_mm256_packs_epi16(low, high),
					   _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

INLINE __m256i to_f16(const __m256 *x)
{
	return _mm256_setr_m128i(_mm256_cvtps_ph(quiet(x[0]), _MM_FROUND_TO_NEAREST_INT),
				 _mm256_cvtps_ph(quiet(x[1]), _MM_FROUND_TO_NEAREST_INT));
}

INLINE __m256i to_f32(const __m256 *x)
{
	return _mm256_castps_si256(quiet(x[0]));
}

/* Each conversion takes @inputs vectors, and gives one. */
#define STORE_KERNEL(format, inputs)                                                         \
	static void store_##format(uint8_t *beats, size_t stride, struct npu_source src,     \
				   size_t count)                                             \
	{                                                                                    \
		for (size_t i = 0; i < count; i++, beats += stride) {                        \
			const __m256 *value = (const __m256 *)&src.value[i * src.step];      \
                                                                                             \
			prefetch_ahead(beats);                                               \
			for (size_t v = 0; v < VECTORS / (inputs); v++)                      \
				((__m256i_u *)beats)[v] = to_##format(&value[v * (inputs)]); \
		}                                                                            \
	}

STORE_KERNEL(i8, 4)
STORE_KERNEL(f16, 2)
STORE_KERNEL(f32, 1)

void npu_kernels_add_avx2_dpu(struct npu_kernels *kernels)
{
	static npu_lane_fn *const ops[NPU_DPU_OPCODES] = {
		[NPU_DPU_MADD] = op_madd,   [NPU_DPU_MUL] = op_mul,   [NPU_DPU_ADD] = op_add,
		[NPU_DPU_SUB] = op_sub,	    [NPU_DPU_NEG] = op_neg,   [NPU_DPU_MAX] = op_max,
		[NPU_DPU_MIN] = op_min,	    [NPU_DPU_MAXR] = op_maxr, [NPU_DPU_MINR] = op_minr,
		[NPU_DPU_PRELU] = op_prelu, [NPU_DPU_SUMR] = op_sumr, [NPU_DPU_LUT] = op_lut,
	};

	memcpy(kernels->op, ops, sizeof(ops));
	kernels->load[NPU_DPU_INT] = load_i8;
	kernels->load[NPU_DPU_F16] = load_f16;
	kernels->load[NPU_DPU_F32] = load_f32;
	kernels->load_wide[NPU_DPU_INT] = load_i32;
	kernels->store[NPU_DPU_INT] = store_i8;
	kernels->store[NPU_DPU_F16] = store_f16;
	kernels->store[NPU_DPU_F32] = store_f32;
}
