/* SPDX-License-Identifier: MIT */
#ifndef NPUCTL_DECODE_H
#define NPUCTL_DECODE_H

#include "npuctl.h"

/* Adds the fields of a descriptor whose header is valid, and which has zeros past its size. */
void decode_fields(json_object *fields, const union npu_desc *desc);

#endif /* NPUCTL_DECODE_H */
