// SPDX-License-Identifier: MIT
/* Dependencies and events. An op is a copy whose length is its number, to tell them apart. */
#include "compile.h"

#define OP(n) "- {id: " #n ", type: dma_copy, src: A, dst: B, bytes: " #n "}\n"
#define WAIT(id, event) "- {id: " #id ", type: event_wait, event_id: " #event "}\n"
#define SIGNAL(id, event) "- {id: " #id ", type: event_signal, event_id: " #event "}\n"

struct item {
	char kind;
	uint32_t value;
};

/* '#' and an op's number, or 's', 'S' with an interrupt, or 'w' and an event's. */
static struct item item_at(const uint8_t *descriptor)
{
	struct item item = { descriptor[0] == 0x21 ? 'w' : "sS"[descriptor[1] & 1], 0 };

	if (descriptor[0] == 0x01)
		item.kind = '#';
	memcpy(&item.value, descriptor + (item.kind == '#' ? 24 : 4), sizeof(item.value));
	return item;
}

static void streams(void **state)
{
	static const char *const examples[][2] = {
		/* Ids follow deps, and each wait takes its producer's oldest. */
		{ OP(1) OP(2) OP(3) "deps: [{wait: [2, 1], then: 3}, {wait: [1], then: 2}]",
		  "#1 s2 s3 w2 #2 s1 w1 w3 #3 " },
		{ OP(1) OP(2) "deps: [{wait: [1, 1], then: 2}, {wait: [], then: 1}]",
		  "#1 s1 s2 w1 w2 #2 " },
		{ OP(1) OP(2) "deps: [{wait: 1, then: 2}]\n"
			      "events: [{id: 9, signal_on: 1, irq: true}, {id: 1, signal_on: 1}]",
		  "#1 S9 s1 s1 w1 #2 " },
		/* Only the producer moves, with its own producers. */
		{ OP(1) OP(2) OP(3) OP(4) "deps: [{wait: 4, then: 1}, {wait: 3, then: 4}]",
		  "#3 s2 w2 #4 s1 w1 #1 #2 " },
		/* An id is shared with the user's wait where that does no harm... */
		{ OP(1) OP(2) SIGNAL(s, 1) WAIT(w, 1) "deps: [{wait: 1, then: 2}]",
		  "#1 s1 w1 #2 s1 w1 " },
		/* ...but not where either wait would take the other's signal. */
		{ SIGNAL(s, 1) OP(1) OP(2) WAIT(w, 1) "deps: [{wait: 1, then: 2}]",
		  "s1 #1 s2 w2 #2 w1 " },
		{ OP(1) SIGNAL(s, 1) WAIT(w, 1) OP(2) "deps: [{wait: 1, then: 2}]",
		  "#1 s2 s1 w1 w2 #2 " },
		{ OP(1) OP(2) WAIT(w, 1) "deps: [{wait: 1, then: 2}]", "#1 s2 w2 #2 w1 " },
		{ OP(1) WAIT(w, done) SIGNAL(s, 65535) "events: [{id: done, signal_on: 1}]",
		  "#1 s65534 w65534 s65535 " },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		struct npurt_program *program;
		const uint8_t *bytes;
		struct writer writer;
		char text[128] = "";
		size_t size;

		writer_open(&writer, PREAMBLE);
		fputs(examples[i][0], writer.out);
		assert_ok(writer_compile(&writer, &program));
		bytes = npurt_program_descriptors(program, &size);
		for (size_t at = 0; at < size; at += 32)
			snprintf(text + strlen(text), sizeof(text) - strlen(text), "%c%u ",
				 item_at(bytes + at).kind, item_at(bytes + at).value);
		assert_string_equal(text, examples[i][1]);
		npurt_program_destroy(program);
	}
}

static void a_wait_that_nothing_signals_is_for_the_host(void **state)
{
	struct npurt_program *program = compile(PREAMBLE SIGNAL(a, 7) WAIT(b, 7) WAIT(c, 7)
							SIGNAL(d, go) WAIT(e, go));

	(void)state;
	assert_int_equal(npurt_program_event(program, 0)->host_wait_line, 8);
	assert_string_equal(npurt_program_event(program, 1)->name, "go");
	assert_int_equal(npurt_program_event(program, 1)->host_wait_line, 0);
	assert_null(npurt_program_event(program, 2));
	npurt_program_destroy(program);
}

struct graph {
	uint32_t ops, edges;
	uint32_t (*edge)[2];
};

/* Plays the stream: no wait hangs, no signal is lost, and each producer's signals precede its consumers. */
static void check_stream(const struct graph *graph, const uint8_t *bytes, size_t size)
{
	uint32_t *position = calloc(graph->ops + 1, sizeof(*position)), ran = 0, waits = 0;
	static bool set[65536];

	if (!position)
		fail_test("out of memory");
	memset(set, 0, sizeof(set));
	for (size_t at = 0; at < size; at += 32) {
		struct item item = item_at(bytes + at);

		if (item.kind == '#') {
			assert_int_equal(position[item.value], 0);
			position[item.value] = ++ran;
			continue;
		}
		assert_in_range(item.value, 1, 65535);
		assert_int_equal(set[item.value], item.kind == 'w');
		set[item.value] = item.kind != 'w';
		waits += item.kind == 'w';
	}
	assert_int_equal(ran, graph->ops);
	assert_int_equal(waits, graph->edges);
	for (uint32_t i = 0; i < graph->edges; i++)
		assert_true(position[graph->edge[i][0]] < position[graph->edge[i][1]]);
	free(position);
}

static void check_graph(const struct graph *graph)
{
	struct npurt_program *program;
	const uint8_t *bytes;
	struct writer writer;
	size_t size;

	writer_open(&writer, "version: 0.1\nbuffers: [{id: A, addr: 0, bytes: 1000000}]\nops:\n");
	for (uint32_t op = 0; op < graph->ops; op++)
		fprintf(writer.out, "- {id: o%u, type: dma_copy, src: A, dst: A, bytes: %u}\n", op,
			op);
	fputs("deps:\n", writer.out);
	for (uint32_t i = 0; i < graph->edges; i++)
		fprintf(writer.out, "- {wait: o%u, then: o%u}\n", graph->edge[i][0],
			graph->edge[i][1]);

	assert_ok(writer_compile(&writer, &program));
	bytes = npurt_program_descriptors(program, &size);
	check_stream(graph, bytes, size);
	npurt_program_destroy(program);
}

static void random_graphs(void **state)
{
	uint32_t edges[40][2];
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 300; round++) {
		/* Edges follow an order that a multiplier scrambles, so that there is no cycle. */
		uint32_t scramble = random_between(&seed, 1, 12);
		struct graph graph = { 13, random_between(&seed, 0, COUNT_OF(edges)), edges };

		for (uint32_t i = 0; i < graph.edges; i++) {
			int earlier = random_between(&seed, 0, 11);

			edges[i][0] = earlier * scramble % 13;
			edges[i][1] = random_between(&seed, earlier + 1, 12) * scramble % 13;
		}
		check_graph(&graph);
	}
}

static void more_dependencies_than_ids(void **state)
{
	enum { EDGES = 70000 };
	static uint32_t edges[EDGES][2];
	const struct graph graph = { EDGES + 1, EDGES, edges };

	(void)state;
	/* A chain against the order of the file; and a star, whose signals are all pending at once. */
	for (int star = 0; star < 2; star++) {
		for (uint32_t i = 0; i < EDGES; i++) {
			edges[i][0] = i + 1;
			edges[i][1] = star ? 0 : i;
		}
		check_graph(&graph);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(streams),
		cmocka_unit_test(a_wait_that_nothing_signals_is_for_the_host),
		cmocka_unit_test(random_graphs),
		cmocka_unit_test(more_dependencies_than_ids),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
