/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NPU_SLOT_H
#define NPU_SLOT_H

#include <linux/list.h>
#include <linux/types.h>

#include "npu_device.h"

struct npu_queue;
struct npu_slot_memory;

/**
 * struct npu_slot - A hardware queue. The device's lock protects it.
 * @ndev: Its device.
 * @regs: Its block of registers.
 * @memory: Its ring and results.
 * @dma: Their bus address.
 * @link: In &npu_device.free_slots, while @queue is NULL.
 * @queue: The user's queue that holds it.
 * @issued: How many calls have been written since its reset.
 * @reaped: How many of their results have been read.
 * @masked: Its interrupts are.
 * @progress: NPU_REG_PROGRESS when the watchdog last looked.
 * @weight: Its share of the device's time in that round, or 0 if it made none.
 * @idle_checks: How many times running the watchdog has seen none.
 * @job_seen: The watchdog has seen the current job make progress.
 * @job_ns: How long it reckons that job has run.
 */
struct npu_slot {
	struct npu_device *ndev;
	void __iomem *regs;
	struct npu_slot_memory *memory;
	dma_addr_t dma;
	struct list_head link;
	struct npu_queue *queue;
	u64 issued;
	u64 reaped;
	bool masked;
	u32 progress;
	unsigned int weight;
	unsigned int idle_checks;
	bool job_seen;
	u64 job_ns;
};

static inline unsigned int npu_slot_index(const struct npu_slot *slot)
{
	return slot - slot->ndev->slots;
}

static inline bool npu_slot_is_busy(const struct npu_slot *slot)
{
	return slot->queue && slot->reaped != slot->issued;
}

int npu_slot_init_all(struct npu_device *ndev);

/* All of these need the device's lock. */
int npu_slot_reset(struct npu_slot *slot);
void npu_slot_schedule(struct npu_queue *queue);
void npu_slot_serve_waiters(struct npu_device *ndev);
void npu_slot_evict(struct npu_queue *queue);
void npu_slot_service(struct npu_slot *slot);

#endif /* NPU_SLOT_H */
