/* SPDX-License-Identifier: MIT */
/* Page tables and calls, for the register-level tests that run jobs. */
#ifndef TEST_JOB_H
#define TEST_JOB_H

#include "device.h"

#define ROOT 0x200000
#define RESULTS 0x300000
#define PATTERN 0xfeedfacecafef00dULL

/* The job's descriptors, a source and a destination, as virtual addresses. */
#define CODE 0x7f0000000000ULL
#define SRC 0
#define DST 0xfffffffff000ULL

/* Their pages. */
#define CODE_PAGE DATA
#define SRC_PAGE (DATA + 0x5000)
#define DST_PAGE (DATA + 0x2000)

/* Starts the device, with those three mapped and PATTERN at SRC. */
int start_with_tables(void **state);
#define job_test(test) cmocka_unit_test_setup_teardown(test, start_with_tables, stop_device)

/* The address of the entry for a virtual address at a level, making the tables above it. */
uint64_t entry_of(uint64_t va, unsigned int level);
void map_page(uint64_t va, uint64_t page, bool read_only);
/* Puts the descriptors at CODE. */
struct npu_desc_call call_for(const void *descriptors, size_t size);

#endif /* TEST_JOB_H */
