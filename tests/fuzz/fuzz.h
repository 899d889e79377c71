/* SPDX-License-Identifier: MIT */
#ifndef FUZZ_H
#define FUZZ_H

#include <npurt.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition)
{
	if (!condition)
		abort();
}

/* A diagnostic names the input and a cause, and is safe to print. */
static inline void require_placed(const struct npurt_diag *diag)
{
	require(diag->file && !strcmp(diag->file, "input") && *diag->cause);
	for (const char *at = diag->text; *at; at++)
		require((unsigned char)*at >= ' ');
}

#endif /* FUZZ_H */
