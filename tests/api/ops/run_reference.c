// SPDX-License-Identifier: MIT
/* Runs a schedule on the reference alone, for tests in shell. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "reference/schedule.h"

static void read_buffer(const struct ref_buffer *buffer, const char *path)
{
	FILE *file = fopen(path, "r");

	if (!file || fread(buffer->bytes, 1, buffer->size, file) != buffer->size)
		errx(EXIT_FAILURE, "%s: cannot read %zu bytes", path, buffer->size);
	fclose(file);
}

int main(int argc, char **argv)
{
	const struct ref_buffer *output;
	struct ref_schedule schedule;
	size_t missing;

	if (argc < 3)
		errx(2, "usage: run_reference SCHEDULE OUTPUT_BUFFER [FILE]... > OUTPUT\n"
			"Each FILE is named after the buffer that it fills.");
	ref_schedule_read(&schedule, argv[1]);
	output = ref_schedule_buffer(&schedule, argv[2]);
	for (int i = 3; i < argc; i++)
		read_buffer(ref_schedule_buffer(&schedule, basename(argv[i])), argv[i]);
	for (size_t i = 0; i < schedule.op_count; i++)
		ref_run_op(&schedule.ops[i], NULL);

	missing = output->size - fwrite(output->bytes, 1, output->size, stdout);
	ref_schedule_free(&schedule);
	return missing || fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
