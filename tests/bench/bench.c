// SPDX-License-Identifier: MIT
#include <err.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "bench.h"
#include "random.h"

#define BUDGET_MS 60000

static bool missed;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void bench_race(struct contender *contenders, size_t count, unsigned int rounds)
{
	for (unsigned int round = 0; round <= rounds; round++) {
		for (struct contender *c = contenders; c < contenders + count; c++) {
			unsigned int repeats = c->repeats ? c->repeats : 1;
			double start = now(), seconds;

			for (unsigned int i = 0; i < repeats; i++)
				c->run(c->context);
			seconds = (now() - start) / repeats;
			if (round <= 1 || seconds < c->seconds)
				c->seconds = seconds;
		}
	}
}

static void report(const char *what, double ratio, double target, bool at_least, const char *format,
		   va_list arguments)
{
	bool met = at_least ? ratio >= target : ratio <= target;
	char verdict[32] = "";

	if (target != NO_TARGET) {
		snprintf(verdict, sizeof(verdict), "%s %-4g %s", at_least ? ">=" : "<=", target,
			 met ? "met" : "MISSED");
		missed |= !met;
	}
	printf("%-52s %7.2f  %-15s ", what, ratio, verdict);
	vprintf(format, arguments);
	putchar('\n');
	fflush(stdout);
}

void bench_at_least(const char *what, double ratio, double target, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(what, ratio, target, true, format, arguments);
	va_end(arguments);
}

void bench_at_most(const char *what, double ratio, double target, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(what, ratio, target, false, format, arguments);
	va_end(arguments);
}

int bench_status(void)
{
	return missed ? EXIT_FAILURE : EXIT_SUCCESS;
}

void bench_check(int ret)
{
	if (ret < 0)
		errx(EXIT_FAILURE, "%s", npurt_error()->text);
}

static void stay_on_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(EXIT_FAILURE, "sched_setaffinity");
}

void bench_job_open(struct bench_job *job, const char *device)
{
	*job = (struct bench_job){ 0 };
	stay_on_this_cpu();
	bench_check(npurt_device_open(device, &job->device));
	bench_check(npurt_queue_create(job->device, 0, BUDGET_MS, &job->queue));
	bench_check(npurt_cmdbuf_create(job->device, &job->cmdbuf));
}

const struct npurt_buffer_info *bench_job_buffer(struct bench_job *job, size_t size)
{
	uint64_t state = job->buffer_count + 1;
	const struct npurt_buffer_info *info;

	if (job->buffer_count == sizeof(job->buffers) / sizeof(struct npurt_buffer *))
		errx(EXIT_FAILURE, "a benchmark's job has too many buffers");
	bench_check(npurt_buffer_create(job->device, size, &job->buffers[job->buffer_count]));
	info = npurt_buffer_info(job->buffers[job->buffer_count++]);
	random_fill(&state, info->data, size);
	return info;
}

void bench_job_close(struct bench_job *job)
{
	npurt_queue_destroy(job->queue);
	npurt_cmdbuf_destroy(job->cmdbuf);
	while (job->buffer_count)
		npurt_buffer_destroy(job->buffers[--job->buffer_count]);
	npurt_device_close(job->device);
}

void bench_run_job(void *context)
{
	struct bench_job *job = context;
	struct npurt_job *running;

	bench_check(npurt_queue_submit(job->queue, job->cmdbuf, &running));
	bench_check(npurt_job_wait(running, -1));
	npurt_job_destroy(running);
}
