// SPDX-License-Identifier: MIT
/* Random senders, tags, tiles and transfer sizes around one hub, against a plain account. */
#include "harness.h"

#define ENDS 3
#define TRANSFERS 4
#define TAGS 3
/* Several times what a stream holds. */
#define LONGEST 3000
#define SENDER_SPAN (TRANSFERS * LONGEST)

struct network {
	struct transfer {
		int tag, start, end;
	} sent[ENDS][TRANSFERS];
	/* A bit for each tag that a receiver takes, and the elements that this comes to. */
	int accepted[ENDS], total[ENDS];
};

static void write_tile(FILE *out, uint64_t *seed)
{
	fprintf(out, "{ aie.tile = \"%d.%d\" }\n", random_between(seed, 0, 3),
		random_between(seed, 0, 3));
}

static void write_sender(FILE *out, struct network *n, int i, uint64_t *seed)
{
	int at = i * SENDER_SPAN;

	fprintf(out,
		"%%s%d:2 = physical.stream() : (!out, !in) %%sent%d = physical.lock<0>() "
		"physical.stream_dma(%%s%d#0 : !out) {",
		i, i, i);
	for (int j = 0; j < TRANSFERS; j++) {
		struct transfer *t = &n->sent[i][j];

		t->tag = random_between(seed, 0, TAGS - 1);
		t->start = at;
		at += random_between(seed, 1, random_between(seed, 0, 1) ? 8 : LONGEST);
		t->end = at;
		fprintf(out,
			"%%%d = physical.stream_dma_connect<%d>(%%sent%d[%d->%d], %%a[%d:%d] : !all",
			j, t->tag, i, j, j + 1, t->start, t->end);
		fprintf(out, j + 1 < TRANSFERS ? ", %%%d)" : ")}", j + 1);
	}
	write_tile(out, seed);
}

static void write_receiver(FILE *out, struct network *n, int i, uint64_t *seed)
{
	n->accepted[i] = random_between(seed, 1, (1 << TAGS) - 1);
	for (int j = 0; j < ENDS * TRANSFERS; j++) {
		const struct transfer *t = &n->sent[j / TRANSFERS][j % TRANSFERS];

		n->total[i] += n->accepted[i] >> t->tag & 1 ? t->end - t->start : 0;
	}

	fprintf(out, "%%r%d:2 = physical.stream<[-1", i);
	for (int tag = 0; tag < TAGS; tag++)
		if (n->accepted[i] >> tag & 1)
			fprintf(out, ", %d", tag);
	fprintf(out,
		"]>() : (!out, !in) %%b%d = physical.buffer() : !all %%got%d = physical.lock<0>() "
		"physical.stream_dma(%%r%d#1 : !in) {",
		i, i, i);
	for (int j = 0, at = 0, end; j < TRANSFERS; j++, at = end) {
		end = j + 1 < TRANSFERS ? random_between(seed, at, n->total[i]) : n->total[i];
		fprintf(out,
			"%%%d = physical.stream_dma_connect(%%got%d[0->0], %%b%d[%d:%d] : !all", j,
			i, i, at, end);
		fprintf(out, j + 1 < TRANSFERS ? ", %%%d)" : ")}", j + 1);
	}
	write_tile(out, seed);
}

/* Each sender's transfers come whole and in order, however those of different senders alternate. */
static void check_receiver(const struct network *n, int i, const int32_t *got)
{
	int next[ENDS] = { 0 };

	for (int at = 0; at < n->total[i];) {
		int from = got[at] / SENDER_SPAN;
		const struct transfer *t;

		assert_in_range(from, 0, ENDS - 1);
		do {
			assert_in_range(next[from], 0, TRANSFERS - 1);
			t = &n->sent[from][next[from]++];
		} while (!(n->accepted[i] >> t->tag & 1));
		for (int element = t->start; element < t->end; element++)
			assert_int_equal(got[at++], element);
	}
}

static void try_network(struct harness *h, uint64_t *seed)
{
	struct network n = { 0 };
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	fprintf(out, "!all = memref<%dxi32> %%a = physical.buffer() : !all\n", ENDS * SENDER_SPAN);
	for (int i = 0; i < ENDS; i++)
		write_sender(out, &n, i, seed);
	for (int i = 0; i < ENDS; i++)
		write_receiver(out, &n, i, seed);
	fputs("physical.stream_hub(%s0#1, %s1#1, %s2#1, %r0#0, %r1#0, %r2#0)", out);
	if (random_between(seed, 0, 1))
		write_tile(out, seed);
	fputs(": (!in, !in, !in, !out, !out, !out) -> !hub", out);
	fclose(out);
	parse(h, text);
	free(text);

	load(h);
	count_up(h, "a", 0);
	run(h);
	for (int i = 0; i < 2 * ENDS; i++)
		if (npurt_mesh_lane(h->report, i)->blocked)
			fail_test("%s", npurt_mesh_lane(h->report, i)->blocked->text);
	for (int i = 0; i < ENDS; i++)
		check_receiver(&n, i, npurt_program_buffer(h->program, 1 + i)->data);
}

static void every_receiver_gets_just_its_own_tags(void **state)
{
	uint64_t seed = 1;

	for (size_t i = sample_in_guest(300, 10); i; i--)
		try_network(*state, &seed);
}

int main(void)
{
	const struct CMUnitTest tests[] = { module_test(every_receiver_gets_just_its_own_tags) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
