/* SPDX-License-Identifier: MIT */
/* The reference's numbers: bit patterns, with arithmetic in double. */
#ifndef REFERENCE_NUMBER_H
#define REFERENCE_NUMBER_H

#include <stdint.h>

/* Each format is named by its number of exponent bits. */
enum ref_float { REF_F16 = 5, REF_F18 = 7, REF_F32 = 8 };

double ref_decode(enum ref_float format, uint32_t bits);
/* Rounds to nearest even. Gives the one quiet NaN for any. */
uint32_t ref_encode(enum ref_float format, double value);

#endif /* REFERENCE_NUMBER_H */
