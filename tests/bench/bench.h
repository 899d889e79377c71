/* SPDX-License-Identifier: MIT */
/* Every figure is a ratio to a peer that is timed in the same run, in turns with it. */
#ifndef BENCH_H
#define BENCH_H

#include <npurt.h>

struct contender {
	void (*run)(void *context);
	void *context;
	/*
	 * Runs in a turn, if more than one. A short turn would fit into a quiet spell
	 * that a long one cannot, so contenders' turns should be about as long.
	 */
	unsigned int repeats;
	/* Filled in: the time for one run, in the best of the rounds. */
	double seconds;
};

/* After one round to warm up. */
void bench_race(struct contender *contenders, size_t count, unsigned int rounds);

#define NO_TARGET 0.0

/* Each prints a line with the ratio, its target and a note of the raw figures. */
__attribute__((__format__(__printf__, 4, 5))) void bench_at_least(const char *what, double ratio,
								  double target, const char *format,
								  ...);
__attribute__((__format__(__printf__, 4, 5))) void bench_at_most(const char *what, double ratio,
								 double target, const char *format,
								 ...);
/* For main(): failure if a target was missed. */
int bench_status(void);

/* Exits with the library's error if @ret is negative. */
void bench_check(int ret);

/* Work on a device. bench_run_job() is a contender that submits it and waits. */
struct bench_job {
	struct npurt_device *device;
	struct npurt_queue *queue;
	struct npurt_cmdbuf *cmdbuf;
	struct npurt_buffer *buffers[4];
	size_t buffer_count;
};

/*
 * Opens a device, a queue and an empty command buffer. As two CPUs can differ in speed, it first
 * ties the caller to its CPU for good, and with it the sim's thread and any later child.
 */
void bench_job_open(struct bench_job *job, const char *device);
/* Filled with seeded bytes. */
const struct npurt_buffer_info *bench_job_buffer(struct bench_job *job, size_t size);
void bench_job_close(struct bench_job *job);
void bench_run_job(void *job);

#endif /* BENCH_H */
