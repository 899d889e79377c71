/* SPDX-License-Identifier: MIT */
#ifndef TEST_COMPILE_H
#define TEST_COMPILE_H

#include "support.h"

/* Five lines, after which the first op is on line 6. */
#define PREAMBLE                                \
	"version: 0.1\n"                        \
	"buffers:\n"                            \
	"- {id: A, addr: 0x1000, bytes: 256}\n" \
	"- {id: B, addr: 0x2000, bytes: 256}\n" \
	"ops:\n"

static inline int try_compile(const char *text, struct npurt_program **program)
{
	return npurt_program_from_schedule("s.yml", text, strlen(text), program);
}

static inline struct npurt_program *compile(const char *text)
{
	struct npurt_program *program;

	assert_ok(try_compile(text, &program));
	return program;
}

/* Builds a long text. */
struct writer {
	FILE *out;
	char *text;
	size_t size;
};

static inline void writer_open(struct writer *writer, const char *start)
{
	writer->out = open_memstream(&writer->text, &writer->size);
	if (!writer->out)
		fail_test("out of memory");
	fputs(start, writer->out);
}

static inline int writer_compile(struct writer *writer, struct npurt_program **program)
{
	int ret;

	fclose(writer->out);
	ret = try_compile(writer->text, program);
	free(writer->text);
	return ret;
}

#endif /* TEST_COMPILE_H */
