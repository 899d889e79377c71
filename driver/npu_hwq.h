/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NPU_HWQ_H
#define NPU_HWQ_H

#include <linux/types.h>
#include <linux/workqueue.h>

#include "npu_device.h"

struct npu_queue;
struct npu_hwq_memory;

/**
 * enum npu_hwq_request - What the driver has asked of a hardware queue, and waits for
 * @NPU_HWQ_NO_REQUEST: Nothing.
 * @NPU_HWQ_HALT: To halt, so that jobs can be recalled from its ring.
 * @NPU_HWQ_RESET: To reset. Its holder is dead, or is new and wants clear event flags.
 */
enum npu_hwq_request {
	NPU_HWQ_NO_REQUEST,
	NPU_HWQ_HALT,
	NPU_HWQ_RESET,
};

/**
 * struct npu_hwq - A hardware queue
 * @ndev: Its device, whose lock protects this structure.
 * @regs: Its block of registers.
 * @memory: Its ring of call descriptors, and the results that the device writes.
 * @dma: The bus address of @memory.
 * @queue: The user's queue that holds it, or NULL.
 * @epoch: Changes whenever it is released or reset, or the device stops. Whoever drops
 *	the lock compares it afterwards.
 * @request: What @poll waits for. No job is issued meanwhile, and @queue keeps hold.
 * @requested_at: When @request was made, in jiffies.
 * @poll: Looks for the answer to @request once a jiffy.
 * @dumping: Its reset ends a devcoredump that npu_dump_begin() has started.
 * @used: It may have event flags set.
 * @saved_events: Its event flags while the device is stopped, in groups as the registers
 *	give them, or NULL. &npu_device.state_lock protects this.
 * @issued: How many calls have been written to the ring since the last reset.
 * @completed: How many of those calls have had their results read.
 * @masked: Its interrupts are masked, because @queue is flooding it with events.
 * @flood_work: Takes its events and results meanwhile.
 * @deferred_status: Interrupts that were acknowledged, and then left to @flood_work.
 * @progress: NPU_REG_PROGRESS in the watchdog's last round.
 * @weight: Its share of the device's time in that round, or 0 if it made no progress.
 * @stalled_rounds: How many rounds in a row the watchdog has seen no progress.
 * @job_seen: The watchdog has seen the current job make progress.
 * @job_ns: The watchdog's estimate of how long the current job has run.
 */
struct npu_hwq {
	struct npu_device *ndev;
	void __iomem *regs;
	struct npu_hwq_memory *memory;
	dma_addr_t dma;
	struct npu_queue *queue;
	unsigned int epoch;
	enum npu_hwq_request request;
	unsigned long requested_at;
	struct delayed_work poll;
	bool dumping;
	bool used;
	u16 *saved_events;
	u64 issued;
	u64 completed;
	bool masked;
	struct work_struct flood_work;
	u32 deferred_status;
	u32 progress;
	unsigned int weight;
	unsigned int stalled_rounds;
	bool job_seen;
	u64 job_ns;
};

static inline unsigned int npu_hwq_index(const struct npu_hwq *hwq)
{
	return hwq - hwq->ndev->hwqs;
}

static inline u64 npu_hwq_bit(const struct npu_hwq *hwq)
{
	return BIT_ULL(npu_hwq_index(hwq));
}

/* Removes the lowest hardware queue from a set, and returns it. Returns NULL if none. */
static inline struct npu_hwq *npu_hwq_pop(struct npu_device *ndev, u64 *set)
{
	struct npu_hwq *hwq = *set ? &ndev->hwqs[__ffs64(*set)] : NULL;

	*set &= *set - 1;
	return hwq;
}

/* The set is read once, as the loop starts. */
#define npu_for_each_hwq(hwq, ndev, set) \
	for (u64 __left = (set); ((hwq) = npu_hwq_pop(ndev, &__left));)

/* Whether it has jobs whose results are awaited. Then the device is running. */
static inline bool npu_hwq_is_busy(const struct npu_hwq *hwq)
{
	return hwq->queue && hwq->completed != hwq->issued;
}

int npu_hwq_init_all(struct npu_device *ndev);

/* These are for a stopped device, and need its state lock. */
int npu_hwq_reset(struct npu_hwq *hwq);
bool npu_hwq_answers(const struct npu_hwq *hwq);

/* These need the device's lock. */
bool npu_hwq_has_events(const struct npu_hwq *hwq);
bool npu_hwq_has_result(const struct npu_hwq *hwq);
void npu_hwq_clear_events(struct npu_hwq *hwq);
void npu_hwq_issue(struct npu_hwq *hwq, unsigned int most);
void npu_hwq_recall(struct npu_hwq *hwq);
void npu_hwq_stop(struct npu_hwq *hwq);
void npu_hwq_abandon(struct npu_hwq *hwq);
bool npu_hwq_try_service(struct npu_hwq *hwq);
void npu_hwq_service(struct npu_hwq *hwq);

#endif /* NPU_HWQ_H */
