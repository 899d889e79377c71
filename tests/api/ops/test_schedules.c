// SPDX-License-Identifier: MIT
/*
 * Whole schedules against the reference. A copy that pauses after each op lets
 * every result be checked from the device's own inputs. The file itself must
 * then end with the same memory.
 */
#include <glob.h>

#include "jury.h"
#include "reference/schedule.h"

#define PAUSED 60000
#define RESUME 60001
#define TIMEOUT_MS 60000
/* In the guest, tests/cli/corpus.sh covers the schedules that this leaves out. */
#define SAMPLE_MULTIPLY_ADDS 1000000

struct tally {
	size_t schedules, ops, results, saturated, zero;
};

/* Where a vec op makes a layer's weights they are dense, and so everything must be smaller. */
static int largest_activation(const struct ref_schedule *s)
{
	for (size_t i = 0; i < s->op_count; i++)
		if (s->ops[i].kind == REF_VEC && s->ops[i].vec.op == NPU_VEC_ADD)
			return 3;
	return 24;
}

/* About two weights in a column are 1 or -1, so that a layer keeps its input's size. */
static void fill_weights(const struct ref_buffer *buffer, const struct ref_gemm *gemm,
			 uint64_t *random)
{
	size_t weights = 2 * buffer->size / (gemm->k + 1);

	if (gemm->has_alpha)
		weights = (size_t)((float)weights / gemm->alpha / gemm->alpha);
	memset(buffer->bytes, 0, buffer->size);
	while (weights--)
		buffer->bytes[random_u32(random) % buffer->size] = random_u32(random) % 2 ? 1 : -1;
}

static void fill_inputs(const struct ref_schedule *s, uint64_t *random)
{
	int largest = largest_activation(s);

	for (size_t i = 0; i < s->buffer_count; i++)
		for (size_t at = 0; at < s->buffers[i].size; at++)
			s->buffers[i].bytes[at] = random_between(random, -largest, largest);
	for (size_t i = 0; i < s->op_count; i++) {
		const struct ref_buffer *weights = s->ops[i].src;

		if (s->ops[i].kind != REF_GEMM)
			continue;
		/* Follow the copies back to where the weights start. */
		for (size_t n = i; n--;)
			if (s->ops[n].kind == REF_COPY &&
			    s->ops[n].dst->address == weights->address)
				weights = s->ops[n].src;
		fill_weights(weights, &s->ops[i].gemm, random);
	}
}

static uint8_t *device_bytes(struct npurt_program *program, const struct ref_buffer *buffer)
{
	const struct npurt_buffer_info *info = npurt_program_find_buffer(program, buffer->name);

	if (!info)
		fail_test("%s", npurt_error()->text);
	assert_int_equal(info->address, buffer->address);
	assert_int_equal(info->size, buffer->size);
	return info->data;
}

static void load(struct npurt_program *program, struct rig *rig, const struct ref_schedule *s)
{
	assert_ok(npurt_program_load(program, rig->device));
	for (size_t i = 0; i < s->buffer_count; i++)
		memcpy(device_bytes(program, &s->buffers[i]), s->buffers[i].bytes,
		       s->buffers[i].size);
}

static void compare_all(struct npurt_program *program, const struct ref_schedule *s,
			const struct rig *rig)
{
	for (const struct ref_buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++)
		if (memcmp(device_bytes(program, b), b->bytes, b->size) != 0)
			fail_test("%s: on %s, %s ends unlike the reference's", s->path,
				  npurt_device_info(rig->device)->name, b->name);
}

/* A layer that was all saturated, or all zero, would hide the mistakes of those before it. */
static void check_informative(const struct ref_schedule *s, const struct ref_op *op,
			      struct tally *tally)
{
	const struct ref_gemm *g = &op->gemm;
	size_t saturated = 0, zero = 0;

	for (size_t i = 0; i < g->m * g->n; i++) {
		int8_t value = (int8_t)g->c[i / g->n * (g->ldc ? g->ldc : g->n) + i % g->n];

		saturated += value == INT8_MAX || value == INT8_MIN;
		zero += !value;
	}
	if (2 * saturated > g->m * g->n || saturated + zero == g->m * g->n)
		fail_test("%s: of %s's %zu results, %zu saturate and %zu are 0", s->path, op->name,
			  g->m * g->n, saturated, zero);
	tally->results += g->m * g->n;
	tally->saturated += saturated;
	tally->zero += zero;
}

static void check_each_op(struct rig *rig, const struct ref_schedule *s, struct tally *tally)
{
	char *text = ref_schedule_with_pauses(s->path, PAUSED, RESUME);
	struct npurt_program *program;
	struct npurt_queue *queue;
	struct npurt_job *job;

	assert_ok(npurt_program_from_schedule(s->path, text, strlen(text), &program));
	free(text);
	load(program, rig, s);
	assert_ok(npurt_queue_create(rig->device, NPURT_QUEUE_HOST_EVENTS, TIMEOUT_MS, &queue));
	assert_ok(npurt_queue_run(queue, program, &job));
	for (const struct ref_op *op = s->ops; op < s->ops + s->op_count; op++) {
		const uint8_t *got = device_bytes(program, op->dst);

		assert_ok(npurt_queue_wait_event(queue, PAUSED, TIMEOUT_MS));
		ref_run_op(op, got);
		if (memcmp(got, op->dst->bytes, op->extent) != 0)
			fail_test("%s: the result of %s is not the reference's", s->path, op->name);
		if (op->kind == REF_GEMM && op->gemm.type == NPU_DTYPE_INT8)
			check_informative(s, op, tally);
		tally->ops++;
		assert_ok(npurt_queue_signal_event(queue, RESUME));
	}
	assert_ok(npurt_job_wait(job, TIMEOUT_MS));
	compare_all(program, s, rig);
	npurt_job_destroy(job);
	npurt_queue_destroy(queue);
	npurt_program_destroy(program);
}

static size_t multiply_adds(const struct ref_schedule *s)
{
	size_t sum = 0;

	for (size_t i = 0; i < s->op_count; i++)
		sum += s->ops[i].gemm.m * s->ops[i].gemm.n * s->ops[i].gemm.k;
	return sum;
}

static void check_schedule(struct jury *jury, const char *path, struct tally *tally)
{
	struct npurt_program *programs[JURY_DEVICES];
	size_t count = jury->rig_count;
	struct ref_schedule s;

	ref_schedule_read(&s, path);
	if (multiply_adds(&s) > sample_in_guest(SIZE_MAX, SAMPLE_MULTIPLY_ADDS)) {
		ref_schedule_free(&s);
		return;
	}
	fill_inputs(&s, &jury->random);
	for (size_t i = 0; i < count; i++) {
		assert_ok(npurt_program_read(path, &programs[i]));
		load(programs[i], jury->rigs[i], &s);
	}
	check_each_op(jury->rigs[0], &s, tally);

	for (size_t i = 0; i < count; i++) {
		struct npurt_job *job;

		assert_ok(npurt_queue_run(jury->rigs[i]->queue, programs[i], &job));
		assert_ok(npurt_job_wait(job, -1));
		compare_all(programs[i], &s, jury->rigs[i]);
		npurt_job_destroy(job);
		npurt_program_destroy(programs[i]);
	}
	tally->schedules++;
	ref_schedule_free(&s);
}

static void check_matching(struct jury *jury, const char *pattern)
{
	struct tally tally = { 0 };
	glob_t found;

	if (glob(pattern, 0, NULL, &found))
		fail_test("nothing matches %s", pattern);
	for (size_t i = 0; i < found.gl_pathc; i++)
		check_schedule(jury, found.gl_pathv[i], &tally);
	printf("# %zu of %zu schedules, %zu ops; of %zu GEMM results, %zu saturate and %zu are 0\n",
	       tally.schedules, found.gl_pathc, tally.ops, tally.results, tally.saturated,
	       tally.zero);
	globfree(&found);
	assert_true(tally.ops);
}

static void test_example(void **state)
{
	check_matching(*state, EXAMPLE);
}

static void test_corpus(void **state)
{
	char *pattern = corpus_path("schedules/*.yml");

	check_matching(*state, pattern);
	free(pattern);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		jury_test(test_example),
		jury_test(test_corpus),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
