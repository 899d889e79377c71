// SPDX-License-Identifier: MIT
/* dma_copy against memcpy(), between the same two buffers. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

#define BYTES (64 << 20)
#define ROUNDS 15

struct ends {
	const struct npurt_buffer_info *dst, *src;
};

static void run_memcpy(void *context)
{
	const struct ends *ends = context;

	memcpy(ends->dst->data, ends->src->data, BYTES);
}

int main(void)
{
	struct bench_job job;
	struct ends ends;
	struct contender race[] = { { bench_run_job, &job }, { run_memcpy, &ends } };

	bench_job_open(&job, NULL);
	ends.dst = bench_job_buffer(&job, BYTES);
	ends.src = bench_job_buffer(&job, BYTES);
	bench_check(npurt_cmdbuf_copy(job.cmdbuf, ends.dst->address, ends.src->address, BYTES));
	bench_run_job(&job);
	if (memcmp(ends.dst->data, ends.src->data, BYTES) != 0)
		errx(EXIT_FAILURE, "the copy differs from its source");

	bench_race(race, 2, ROUNDS);
	bench_at_least("64 MiB dma_copy / memcpy", race[1].seconds / race[0].seconds, 0.7,
		       "%.1f and %.1f GB/s", BYTES / race[0].seconds / 1e9,
		       BYTES / race[1].seconds / 1e9);
	bench_job_close(&job);
	return bench_status();
}
