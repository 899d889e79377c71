// SPDX-License-Identifier: MIT
#include <math.h>

#include "number.h"

static int fraction_bits(enum ref_float format)
{
	return format == REF_F32 ? 23 : 10;
}

static int bias(enum ref_float format)
{
	return (1 << (format - 1)) - 1;
}

double ref_decode(enum ref_float format, uint32_t bits)
{
	int width = fraction_bits(format), all_ones = (1 << format) - 1;
	int fraction = bits & ((1U << width) - 1), exponent = bits >> width & all_ones;
	double magnitude;

	if (exponent == all_ones)
		magnitude = fraction ? NAN : INFINITY;
	else if (exponent)
		magnitude = ldexp(fraction + (1 << width), exponent - bias(format) - width);
	else
		magnitude = ldexp(fraction, 1 - bias(format) - width);
	return bits >> (width + format) & 1 ? -magnitude : magnitude;
}

uint32_t ref_encode(enum ref_float format, double value)
{
	int width = fraction_bits(format), exponent;
	uint32_t sign = signbit(value) ? 1U << (width + format) : 0;
	uint32_t infinity = ((1U << format) - 1) << width;

	if (isnan(value))
		return infinity | 1U << (width - 1);
	if (value == 0)
		return sign;
	exponent = ilogb(value);
	if (exponent > bias(format))
		return sign | infinity;
	if (exponent < 1 - bias(format))
		exponent = 1 - bias(format);

	/* The significand's leading bit, or a carry out of it, adds to the exponent field. */
	return sign | (((uint32_t)(exponent + bias(format) - 1) << width) +
		       (uint32_t)rint(ldexp(fabs(value), width - exponent)));
}
