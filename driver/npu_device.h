/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NPU_DEVICE_H
#define NPU_DEVICE_H

#include <linux/cleanup.h>
#include <linux/dma-fence.h>
#include <linux/mutex.h>
#include <linux/pci.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include <drm/drm_device.h>

#include <npu/regs.h>

#include "npu_dump.h"

#define NPU_HANDSHAKE_POLL_US 20

/**
 * enum npu_state - Who may touch the registers
 * @NPU_STOPPED: Not yet started, suspended, or being reset. Bus mastering is off, and
 *	the registers belong to the holder of &npu_device.state_lock. Jobs wait.
 * @NPU_RUNNING: The registers belong to the holder of &npu_device.lock.
 * @NPU_GONE: Removed, or beyond recovery. Every queue is dead, and the state is final.
 */
enum npu_state {
	NPU_STOPPED,
	NPU_RUNNING,
	NPU_GONE,
};

/**
 * struct npu_device - One NPU
 * @drm: The base class.
 * @regs: BAR0.
 * @version: NPU_REG_VERSION, as read at probe.
 * @caps: NPU_REG_CAPS, as read at probe.
 * @dpu_words: NPU_REG_DPU_WORDS, as read at probe.
 * @hwqs: The hardware queues.
 * @hwq_count: The length of @hwqs.
 * @pci_state: Its config space, as it was at probe.
 * @sched_wq: Runs the brief work that fences depend on: every queue's scheduler,
 *	@watchdog, @deadline and &npu_hwq.poll. None of that waits for the device.
 * @flood_wq: Runs &npu_hwq.flood_work, which may read thousands of registers. Only the
 *	fences of flooding queues depend on it.
 * @watchdog: Runs periodically while any hardware queue has work.
 * @recovery: Resets the device after npu_device_fail().
 * @deadline: Gives the device up if it stays stopped while jobs may be waiting.
 * @dump: The devcoredump in progress, if any.
 * @lock: Protects @hwqs, the members from @state to @turns, and the progress of every
 *	queue. Fences are signalled under it, and the interrupt handler takes it.
 * @state: Whether the device is usable.
 * @needs_reset: Its state is unknown, so starting it takes a function-level reset.
 * @draining: It is about to be stopped, so no more jobs are issued to it.
 * @queues: Every user queue.
 * @waiters: The queues that wait for a hardware queue, by &npu_queue.turn.
 * @held_hwqs: The hardware queues that some queue holds.
 * @contended_hwqs: Those that a waiter could have, were they released.
 * @deferred_hwqs: Those that the interrupt handler has left to its thread.
 * @turns: How often a hardware queue has been given out.
 * @state_lock: Held to start the device, and to stop it in an orderly way.
 * @paused: The device must stay stopped until npu_device_resume(). @state_lock protects
 *	this.
 * @flush_lock: Serialises TLB flushes. Overlapping ones could keep the register from
 *	ever reading as done.
 * @vms_lock: Protects @vms.
 * @vms: Every address space.
 */
struct npu_device {
	struct drm_device drm;
	void __iomem *regs;
	u32 version;
	u32 caps;
	u32 dpu_words;
	struct npu_hwq *hwqs;
	unsigned int hwq_count;
	struct pci_saved_state *pci_state;
	struct workqueue_struct *sched_wq;
	struct workqueue_struct *flood_wq;
	struct delayed_work watchdog;
	struct work_struct recovery;
	struct delayed_work deadline;
	struct npu_dump dump;

	spinlock_t lock; /* see above */
	enum npu_state state;
	bool needs_reset;
	bool draining;
	struct list_head queues;
	struct list_head waiters;
	u64 held_hwqs;
	u64 contended_hwqs;
	u64 deferred_hwqs;
	u64 turns;

	struct mutex state_lock; /* see above */
	bool paused;

	struct mutex flush_lock; /* see above */

	struct mutex vms_lock; /* see above */
	struct list_head vms;
};

static inline struct npu_device *to_npu_device(struct drm_device *drm)
{
	return container_of(drm, struct npu_device, drm);
}

static inline struct pci_dev *npu_device_pci(const struct npu_device *ndev)
{
	return to_pci_dev(ndev->drm.dev);
}

static inline u64 npu_device_all_hwqs(const struct npu_device *ndev)
{
	return GENMASK_ULL(ndev->hwq_count - 1, 0);
}

static inline bool npu_device_takes_jobs(const struct npu_device *ndev)
{
	return ndev->state == NPU_RUNNING && !ndev->draining;
}

/* Sparse cannot follow a guard to its end, so it is told of neither end. */
static inline unsigned long npu_device_lock(struct npu_device *ndev)
{
	unsigned long flags;

	spin_lock_irqsave(&ndev->lock, flags);
	__release(&ndev->lock);
	return flags;
}

static inline void npu_device_unlock(struct npu_device *ndev, unsigned long flags)
{
	__acquire(&ndev->lock);
	spin_unlock_irqrestore(&ndev->lock, flags);
}

DEFINE_LOCK_GUARD_1(npu_device, struct npu_device, _T->flags = npu_device_lock(_T->lock),
		    npu_device_unlock(_T->lock, _T->flags), unsigned long flags)

/*
 * Drops the lock for a moment, so that long work keeps neither interrupts nor ioctls
 * waiting. The caller may sleep, and anything that the lock protects may have changed.
 */
static inline void npu_device_yield_lock(struct npu_device *ndev)
{
	__acquire(&ndev->lock);
	spin_unlock_irq(&ndev->lock);
	cond_resched();
	spin_lock_irq(&ndev->lock);
	__release(&ndev->lock);
}

u32 npu_handshake_timeout_ms(void);
int npu_device_init(struct npu_device *ndev);
void npu_device_flush_tlb(struct npu_device *ndev);

#endif /* NPU_DEVICE_H */
