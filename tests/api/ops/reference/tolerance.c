// SPDX-License-Identifier: MIT
/* How far an approximate result may be from the true value. */
#include <math.h>
#include <string.h>

#include "reference.h"

#define RELATIVE 0.01
/* The least magnitude that fp16 rounds to infinity. */
#define FP16_OVERFLOW 65520

/* 1 is all of the allowance. */
static double error_of(const struct ref_output *out, double got, double value)
{
	double rounding;

	if (out->type == NPU_DTYPE_INT8)
		return fabs(got - value);
	if (out->type == NPU_DTYPE_FP16 && isinf(got))
		got = copysign(fmax(FP16_OVERFLOW, fabs(value)), got);
	if (!isfinite(got))
		return INFINITY;
	rounding = ref_spacing(out->type, fmax(fabs(got), fabs(value))) / 2;
	return (fabs(got - value) - rounding) / (RELATIVE * fabs(value) + out->floor);
}

void ref_put_unspecified(struct ref_output *out, size_t offset)
{
	if (out->device)
		memcpy(out->bytes + offset, out->device + offset, ref_size(out->type));
}

void ref_put_approximate(struct ref_output *out, size_t offset, double value)
{
	double error = INFINITY;

	value = ref_saturate(out->type, value);
	if (out->device) {
		error = error_of(out, ref_load(out->type, out->device + offset), value);
		out->worst = fmax(out->worst, error);
	}
	if (out->device && error <= 1)
		memcpy(out->bytes + offset, out->device + offset, ref_size(out->type));
	else
		ref_store(out->type, out->bytes + offset, value);
}
