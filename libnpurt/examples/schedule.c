// SPDX-License-Identifier: MIT
/* Runs mlp.yml: fills its buffers in place, sleeps until its event, and prints the scores. */
#include <err.h>
#include <npurt.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#define CLASSES 10

static int check(int ret)
{
	if (ret < 0)
		errx(EXIT_FAILURE, "%s", npurt_error()->text);
	return ret;
}

static void fill_inputs(const struct npurt_program *program)
{
	const struct npurt_buffer_info *buffer;
	uint32_t state = 1;

	for (size_t i = 0; (buffer = npurt_program_buffer(program, i)); i++) {
		for (size_t at = 0; !buffer->written && at < buffer->size; at++) {
			state = state * 1664525 + 1013904223;
			((int8_t *)buffer->data)[at] = (int8_t)((state >> 24) % 9 - 4);
		}
	}
}

static void print_scores(const struct npurt_program *program)
{
	const struct npurt_buffer_info *scores = npurt_program_find_buffer(program, "scores");

	check(scores ? 0 : -1);
	for (size_t i = 0; i < scores->size; i++)
		printf("%5d%s", ((const int8_t *)scores->data)[i], (i + 1) % CLASSES ? "" : "\n");
}

int main(int argc, char **argv)
{
	struct npurt_program *program;
	struct npurt_device *device;
	struct npurt_queue *queue;
	struct npurt_job *job;

	if (argc != 2)
		errx(2, "usage: %s mlp.yml", argv[0]);

	check(npurt_program_read(argv[1], &program));
	check(npurt_device_open(NULL, &device));
	check(npurt_program_load(program, device));
	fill_inputs(program);

	check(npurt_queue_create(device, 0, 0, &queue));
	check(npurt_queue_run(queue, program, &job));

	/* The descriptor fits into an application's own event loop. */
	poll(&(struct pollfd){ .fd = npurt_queue_fd(queue), .events = POLLIN }, 1, -1);
	check(npurt_job_wait(job, -1));
	printf("event %d was raised\n", check(npurt_queue_wait_event(queue, NPURT_ANY_EVENT, 0)));
	print_scores(program);

	npurt_job_destroy(job);
	npurt_queue_destroy(queue);
	npurt_program_destroy(program);
	npurt_device_close(device);
	return EXIT_SUCCESS;
}
