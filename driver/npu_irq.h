/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NPU_IRQ_H
#define NPU_IRQ_H

struct npu_device;

int npu_irq_init(struct npu_device *ndev);
void npu_irq_unmask(struct npu_device *ndev);

#endif /* NPU_IRQ_H */
