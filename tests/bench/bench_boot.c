// SPDX-License-Identifier: MIT
/* "npu-vm -- true" with a warm cache, beside a bare boot of the same kernel. Run from the top. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

static void run(void *command)
{
	if (system(command))
		errx(EXIT_FAILURE, "failed: %s", (const char *)command);
}

int main(void)
{
	struct contender race[] = {
		{ run, "tools/npu-vm -- true" },
		{ run, "tests/bench/bare-boot" },
	};

	bench_race(race, 2, 5);
	bench_at_most("npu-vm -- true / bare boot, time", race[0].seconds / race[1].seconds, 1.3,
		      "%.2f s, %.2f s", race[0].seconds, race[1].seconds);
	return bench_status();
}
