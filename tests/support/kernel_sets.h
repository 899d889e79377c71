/* SPDX-License-Identifier: MIT */
/* Every set of kernels that this CPU can run, as a device uses only the best or the portable. */
#ifndef TEST_KERNEL_SETS_H
#define TEST_KERNEL_SETS_H

#include <stdio.h>

#include "kernels/kernels.h"

static const char *const set_names[NPU_ISAS] = { "portable", "AVX2", "AVX-512" };
static struct npu_kernels sets[NPU_ISAS];
static size_t set_count;

static void init_sets(void)
{
	set_count = npu_best_isa() + 1;
	for (size_t isa = 0; isa < NPU_ISAS; isa++) {
		if (isa < set_count)
			npu_kernels_init(&sets[isa], isa);
		else
			printf("# skipped the %s kernels, which this CPU cannot run\n",
			       set_names[isa]);
	}
}

#endif /* TEST_KERNEL_SETS_H */
