/* SPDX-License-Identifier: MIT */
#ifndef NPUCTL_DECODE_H
#define NPUCTL_DECODE_H

#include "npuctl.h"

/* Adds the fields of a descriptor whose header is valid, and which has zeros past its size. */
void decode_fields(json_object *fields, const union npu_desc *desc);

bool is_coredump(struct bytes file);
/* Gives all of it but the job's descriptors, which are left in the file. Dies if it is broken. */
json_object *decode_coredump(const char *path, struct bytes file, struct bytes *descriptors);

#endif /* NPUCTL_DECODE_H */
