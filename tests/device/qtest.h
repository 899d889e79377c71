/* SPDX-License-Identifier: MIT */
/* What only the QEMU device has: configuration space, and the machine around it. */
#ifndef TEST_QTEST_H
#define TEST_QTEST_H

#include <linux/pci_regs.h>

#include "device.h"

/* Functions, as offsets in the memory-mapped configuration space. */
#define PORT (4 << 15)
#define NPU (1 << 20)

#define BAR0 0xe0000000U
#define MSIX_BAR 0xe0010000U
/* Interrupt messages are aimed at this word of RAM. */
#define MESSAGE_ADDRESS 0x8000
#define MESSAGE_DATA 0x4321

/* Sizes are 1, 2 or 4. */
uint32_t config_read(unsigned int function, unsigned int offset, unsigned int size);
void config_write(unsigned int function, unsigned int offset, unsigned int size, uint32_t value);
/* Its offset, or 0. */
unsigned int find_capability(unsigned int function, unsigned int id);
/* What firmware and a driver do after a reset: BARs, bus mastering and MSI-X. */
void enable_npu(void);

/* Runs a QMP command. The reply lasts until the next. */
const char *qmp(const char *command, const char *arguments);

#endif /* TEST_QTEST_H */
