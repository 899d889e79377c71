// SPDX-License-Identifier: MIT
/* The schedule front end, beside a bare pass of libyaml's parser and beside itself. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <yaml.h>

#include "bench.h"

struct text {
	char *data;
	size_t size;
};

/* As a mapper writes them: copies and GEMMs in turn, each waiting for the one before. */
static struct text make_schedule(unsigned int ops)
{
	struct text text;
	FILE *out = open_memstream(&text.data, &text.size);

	if (!out)
		err(EXIT_FAILURE, "open_memstream");
	fputs("version: 0.1\nbuffers:\n", out);
	for (unsigned int i = 0; i < ops / 4; i++)
		fprintf(out, "- id: buffer%u\n  addr: '0x%x'\n  bytes: 4096\n", i, i * 4096);

	fputs("ops:\n", out);
	for (unsigned int i = 0; i < ops; i++) {
		unsigned int in = i / 4, next = (in + 1) % (ops / 4);

		fprintf(out, "- id: op%u\n", i);
		if (i % 2)
			fprintf(out,
				"  type: gemm\n  a: buffer%u\n  b: buffer%u\n  c: buffer%u\n  m: 64\n"
				"  n: 64\n  k: 64\n  lda: 64\n  ldb: 64\n  ldc: 64\n  dtype: int8\n"
				"  layout: row_major\n  epilogue: relu\n",
				in, in, next);
		else
			fprintf(out,
				"  type: dma_copy\n  src: buffer%u\n  dst: buffer%u\n  bytes: 4096\n",
				in, next);
	}

	fputs("deps:\n", out);
	for (unsigned int i = 1; i < ops; i++)
		fprintf(out, "- wait:\n  - op%u\n  then: op%u\n", i - 1, i);
	if (fclose(out))
		err(EXIT_FAILURE, "fclose");
	return text;
}

/* Events alone: the least that any reader built on libyaml has to do. */
static void parse(void *context)
{
	const struct text *text = context;
	yaml_parser_t parser;
	bool done = false;

	yaml_parser_initialize(&parser);
	yaml_parser_set_input_string(&parser, (const unsigned char *)text->data, text->size);
	while (!done) {
		yaml_event_t event;

		if (!yaml_parser_parse(&parser, &event))
			errx(EXIT_FAILURE, "%s", parser.problem);
		done = event.type == YAML_STREAM_END_EVENT;
		yaml_event_delete(&event);
	}
	yaml_parser_delete(&parser);
}

static void compile(void *context)
{
	const struct text *text = context;
	struct npurt_program *program;

	bench_check(npurt_program_from_schedule("bench", text->data, text->size, &program));
	npurt_program_destroy(program);
}

/* The peak resident size, in MiB, of a process that makes and compiles a schedule, or does nothing. */
static double peak_mib(unsigned int ops)
{
	struct rusage usage;
	pid_t pid = fork();
	int status;

	if (!pid) {
		if (ops)
			compile((struct text[]){ make_schedule(ops) });
		_exit(EXIT_SUCCESS);
	}
	if (wait4(pid, &status, 0, &usage) != pid || status)
		errx(EXIT_FAILURE, "the child process failed");
	return (double)usage.ru_maxrss / 1024;
}

int main(void)
{
	double idle = peak_mib(0), small_mib = peak_mib(10000) - idle,
	       large_mib = peak_mib(100000) - idle;
	struct text small = make_schedule(10000), large = make_schedule(100000);
	struct contender race[] = { { parse, &small, 10 },
				    { compile, &small, 10 },
				    { compile, &large, 1 } };

	bench_race(race, 3, 15);
	bench_at_most("compile 10,000 ops / libyaml parse, time", race[1].seconds / race[0].seconds,
		      2, "%.1f ms, %.1f ms", race[1].seconds * 1e3, race[0].seconds * 1e3);
	bench_at_most("compile 100,000 / 10,000 ops, time", race[2].seconds / race[1].seconds, 12,
		      "%.0f ms", race[2].seconds * 1e3);
	bench_at_most("compile 100,000 / 10,000 ops, memory", large_mib / small_mib, 12,
		      "%.1f MiB, %.1f MiB", large_mib, small_mib);
	free(small.data);
	free(large.data);
	return bench_status();
}
