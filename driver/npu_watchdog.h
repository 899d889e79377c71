/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NPU_WATCHDOG_H
#define NPU_WATCHDOG_H

struct npu_device;

void npu_watchdog_init(struct npu_device *ndev);
void npu_watchdog_arm(struct npu_device *ndev);

#endif /* NPU_WATCHDOG_H */
