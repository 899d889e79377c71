// SPDX-License-Identifier: MIT
/*
 * Einsum and conv on random values, against plain loops in double precision. The
 * operands reach two cores by multicast, and both results are read on a third.
 */
#include <math.h>

#include "reference/reference.h"
#include "tasks.h"

/* Two partial sums and the result are each rounded to 11 bits. */
#define RELATIVE_ERROR (3.1 / 2048)
#define INDICES 26

struct trial {
	struct npurt_program *program;
	const char *expression;
	const uint8_t *in[2];
	size_t count;
	/* For each element of the result: its terms' sum, and that of their magnitudes. */
	double *sum, *magnitude;
};

static void start(struct rig *rig, struct trial *trial, const char *expression, const char *a,
		  const char *b, uint64_t *seed)
{
	const char *inputs = b ? "0, 1" : "0";
	char text[1024];

	snprintf(text, sizeof(text),
		 SPEC CORE(0) "manipulate # 1 # 1 # 0\ndata:\n0 # 6, 13 # %s\n" /**/
		 CORE(3) "manipulate # 1 # 1 # 1\ndata:\n1 # 6, 13 # %s\n" /**/
		 CORE(6) "compute # %s # 2 # %s\ndata:\n2 # 15 #\n" /**/
		 CORE(13) "compute # %s # 3 # %s\ndata:\n3 # 15 #\n" /**/
		 CORE(15) "NI.recv 3\nNI.recv 2\n" /**/
		 BOARD "0 0 6 13\n0 5\n5 6\n5 13 8\n\n1 3 6 13\n3 6\n6 13\n",
		 a, b ?: "1", expression, inputs, expression, inputs);
	*trial = (struct trial){ load_task(rig, text, 0), expression };

	for (int i = 0; i < 2; i++) {
		const struct npurt_buffer_info *in = tensor(trial->program, i ? "1" : "0");

		for (size_t at = 0; at < in->size; at += 2)
			ref_store(NPU_DTYPE_FP16, (uint8_t *)in->data + at,
				  random_between(seed, -2000, 2000) / 1000.0);
		trial->in[i] = in->data;
	}
	assert_ok(run_program(rig, trial->program));
	trial->count = tensor(trial->program, "2")->size / 2;
	trial->sum = ref_alloc(trial->count, sizeof(double));
	trial->magnitude = ref_alloc(trial->count, sizeof(double));
}

static double input(const struct trial *trial, int which, size_t index)
{
	return ref_load(NPU_DTYPE_FP16, trial->in[which] + 2 * index);
}

static void add_term(struct trial *trial, size_t index, double term)
{
	assert_true(index < trial->count);
	trial->sum[index] += term;
	trial->magnitude[index] += fabs(term);
}

static void finish(struct trial *trial)
{
	const uint8_t *result = tensor(trial->program, "2@15")->data;

	for (size_t i = 0; i < trial->count; i++) {
		double found = ref_load(NPU_DTYPE_FP16, result + 2 * i);

		if (!(fabs(found - trial->sum[i]) <= trial->magnitude[i] * RELATIVE_ERROR + 1e-7))
			fail_test("%s: element %zu is %g, not %g", trial->expression, i, found,
				  trial->sum[i]);
	}
	assert_memory_equal(result, tensor(trial->program, "3@15")->data, 2 * trial->count);
	assert_memory_equal(result, tensor(trial->program, "2")->data, 2 * trial->count);
	free(trial->sum);
	free(trial->magnitude);
	npurt_program_destroy(trial->program);
}

struct einsum {
	const char *a, *b, *out;
	unsigned int size[INDICES];
};

static size_t element_at(const struct einsum *e, const char *indices, const unsigned int *at)
{
	size_t offset = 0;

	for (; *indices; indices++)
		offset = offset * e->size[*indices - 'a'] + at[*indices - 'a'];
	return offset;
}

static bool next_point(const struct einsum *e, unsigned int *at)
{
	for (int i = 0; i < INDICES; i++) {
		if (!strchr(e->a, 'a' + i) && !(e->b && strchr(e->b, 'a' + i)))
			continue;
		if (++at[i] < e->size[i])
			return true;
		at[i] = 0;
	}
	return false;
}

static const char *dims_of(const struct einsum *e, const char *indices, char text[128])
{
	for (size_t used = 0; indices && *indices; indices++)
		used += snprintf(text + used, 128 - used, "%u ", e->size[*indices - 'a']);
	return indices ? text : NULL;
}

/* The task is given @spelling, or else the explicit form. */
static void try_einsum(struct rig *rig, const struct einsum *e, const char *spelling,
		       uint64_t *seed)
{
	char expression[64], a[128], b[128];
	unsigned int at[INDICES] = { 0 };
	const struct npurt_buffer_info *result;
	struct trial trial;

	snprintf(expression, sizeof(expression), "%s%s%s -> %s", e->a, e->b ? ", " : "", e->b ?: "",
		 e->out);
	start(rig, &trial, spelling ?: expression, dims_of(e, e->a, a), dims_of(e, e->b, b), seed);
	result = tensor(trial.program, "2");
	assert_int_equal(result->rank, strlen(e->out));
	for (size_t i = 0; i < result->rank; i++)
		assert_int_equal(result->dims[i], e->size[e->out[i] - 'a']);
	do
		add_term(&trial, element_at(e, e->out, at),
			 input(&trial, 0, element_at(e, e->a, at)) *
				 (e->b ? input(&trial, 1, element_at(e, e->b, at)) : 1));
	while (next_point(e, at));
	finish(&trial);
}

static void test_familiar_einsums(void **state)
{
	static const char *const cases[][4] = {
		{ "ij", "jk", "ik" },
		{ "ij", "jk", "ki" },
		{ "ji", "kj", "ik" },
		{ "ij", "jk", "i" },
		{ "bij", "bjk", "bik" },
		{ "bahd", "bchd", "bhac" },
		{ "ij", "ij", "ij" },
		{ "ij", "ij", "" },
		{ "ij", "j", "ij" },
		{ "i", "j", "ij" },
		{ "ia", "kb", "ik" },
		{ "ij", NULL, "ji" },
		{ "ij", NULL, "j" },
		{ "ii", NULL, "i" },
		{ "ii", NULL, "" },
		{ "abcdefg", NULL, "gfedcba" },
		{ "ij", "jk", "ik", "ij,jk" },
		{ "ba", NULL, "ab", "ba" },
		{ "abij", "bjk", "abik", "...ij, ...jk -> ...ik" },
		{ "iab", NULL, "ab", "i... -> ..." },
		{ "aij", "jk", "aik", "einsum" },
		{ "ij", NULL, "ij", "" },
	};
	uint64_t seed = 1;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct einsum e = { cases[i][0],
					  cases[i][1],
					  cases[i][2],
					  { 2, 3, 4, 5, 2, 3, 2, 4, 19, 130, 67 } };

		try_einsum(*state, &e, cases[i][3], &seed);
	}
}

static void random_indices(char *indices, uint64_t *seed)
{
	for (int count = random_between(seed, 1, 5); count--;)
		*indices++ = 'a' + random_between(seed, 0, 5);
}

static void test_random_einsums(void **state)
{
	uint64_t seed = 2;

	for (size_t i = 0; i < sample_in_guest(1500, 40); i++) {
		char a[8] = "", b[8] = "", out[8] = "", picks[16] = "";
		struct einsum e = { a, i % 4 ? b : NULL, out };

		random_indices(a, &seed);
		if (e.b)
			random_indices(b, &seed);
		random_indices(picks, &seed);
		random_indices(picks + strlen(picks), &seed);
		for (const char *pick = picks; *pick; pick++)
			if ((strchr(a, *pick) || strchr(b, *pick)) && !strchr(out, *pick))
				out[strlen(out)] = *pick;
		for (int index = 0; index < INDICES; index++)
			e.size[index] = random_between(&seed, 1, 5);
		try_einsum(*state, &e, NULL, &seed);
	}
}

struct conv {
	int k, c, r, s, h, w;
};

static void add_window(struct trial *trial, const struct conv *v, int k, int y, int x)
{
	for (int tap = 0; tap < v->c * v->r * v->s; tap++) {
		int row = y + tap / v->s % v->r - (v->r - 1) / 2;
		int column = x + tap % v->s - (v->s - 1) / 2;

		if (row >= 0 && row < v->h && column >= 0 && column < v->w)
			add_term(trial, (k * v->h + y) * v->w + x,
				 input(trial, 0, k * v->c * v->r * v->s + tap) *
					 input(trial, 1,
					       (tap / (v->r * v->s) * v->h + row) * v->w + column));
	}
}

static void test_conv(void **state)
{
	static const struct conv cases[] = {
		{ 8, 5, 3, 3, 17, 23 }, { 3, 4, 1, 1, 6, 7 }, { 2, 3, 5, 1, 9, 4 },
		{ 4, 2, 2, 4, 5, 6 },	{ 1, 1, 7, 7, 2, 3 }, { 2, 2, 3, 3, 1, 1 },
	};
	uint64_t seed = 3;

	for (const struct conv *v = cases; v < cases + COUNT_OF(cases); v++) {
		char weights[64], image[64];
		struct trial trial;

		snprintf(weights, sizeof(weights), "%d, %d, %d, %d", v->k, v->c, v->r, v->s);
		snprintf(image, sizeof(image), "%d, %d, %d", v->c, v->h, v->w);
		start(*state, &trial, "conv", weights, image, &seed);
		assert_int_equal(trial.count, v->k * v->h * v->w);
		for (int i = 0; i < v->k * v->h * v->w; i++)
			add_window(&trial, v, i / (v->h * v->w), i / v->w % v->h, i % v->w);
		finish(&trial);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(test_familiar_einsums),
		rig_test(test_random_einsums),
		rig_test(test_conv),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
