// SPDX-License-Identifier: GPL-2.0-only

/**
 * DOC: Watchdog
 *
 * The watchdog runs every NPU_WATCHDOG_PERIOD_MS while any hardware queue has work. In
 * each round it does three things for every busy one:
 *
 * - It collects events and results, in case an interrupt was lost or is masked.
 * - It checks that NPU_REG_PROGRESS has changed, and kills the queue if it has not for
 *   hang_ms. This counts rounds and not elapsed time, so that pausing a virtual machine
 *   does not look like a hang.
 * - It estimates how long the current job has run, by dividing the round among the
 *   hardware queues that made progress, by priority. The device enforces budgets
 *   itself, but a fence must signal even if it fails to, so a job that is far over its
 *   budget is killed too.
 */

#include <linux/io.h>
#include <linux/module.h>

#include "npu_device.h"
#include "npu_drv.h"
#include "npu_hwq.h"
#include "npu_queue.h"
#include "npu_watchdog.h"

#define NPU_WATCHDOG_PERIOD_MS 250
/*
 * How many times its budget a job's estimated time may reach. An emulated device on a
 * busy host gets only a fraction of the time that the estimate assumes.
 */
#define NPU_BUDGET_SLACK 16

static unsigned int hang_ms = 5000;
module_param(hang_ms, uint, 0644);
MODULE_PARM_DESC(hang_ms, "How long a busy hardware queue may make no progress (default 5000)");

/* Returns the hardware queue's weight among those that had the device's time in this round. */
static unsigned int npu_watchdog_measure(struct npu_hwq *hwq)
{
	u32 before = hwq->progress;

	hwq->weight = 0;
	if (npu_hwq_is_busy(hwq)) {
		hwq->progress = readl(hwq->regs + NPU_REG_PROGRESS);
		if (hwq->progress != before)
			hwq->weight = BIT(hwq->queue->priority);
	}
	return hwq->weight;
}

/*
 * A job is charged from its second round on, as it may have started late in its first.
 * A job with host events is never charged, as it may have been blocked for most of the
 * round.
 */
static void npu_watchdog_account_round(struct npu_hwq *hwq, unsigned int all_weights)
{
	u32 share_ns = NPU_WATCHDOG_PERIOD_MS * NSEC_PER_MSEC / all_weights * hwq->weight;

	if (hwq->job_seen && !hwq->queue->host_events) {
		hwq->job_ns += share_ns;
		hwq->queue->file->busy_ns += share_ns;
	}
	hwq->job_seen = true;
}

static bool npu_watchdog_waits_for_host(const struct npu_hwq *hwq)
{
	return hwq->queue->host_events && readl(hwq->regs + NPU_REG_STATUS) & NPU_STATUS_BLOCKED;
}

static bool npu_watchdog_is_hung(struct npu_hwq *hwq, unsigned int all_weights)
{
	unsigned int timeout_ms = READ_ONCE(hang_ms);

	if (!hwq->weight && !npu_watchdog_waits_for_host(hwq))
		return ++hwq->stalled_rounds > timeout_ms / NPU_WATCHDOG_PERIOD_MS;

	hwq->stalled_rounds = 0;
	if (hwq->weight)
		npu_watchdog_account_round(hwq, all_weights);
	return hwq->job_ns >
	       NPU_BUDGET_SLACK * hwq->queue->budget_ns + (u64)timeout_ms * NSEC_PER_MSEC;
}

static void npu_watchdog_round(struct npu_device *ndev)
{
	struct npu_hwq *hwq, *end = ndev->hwqs + ndev->hwq_count;
	unsigned int all_weights = 0;

	guard(npu_device)(ndev);
	for (hwq = ndev->hwqs; hwq != end; hwq++) {
		if (npu_hwq_is_busy(hwq)) {
			npu_hwq_service(hwq);
			npu_device_yield_lock(ndev);
		}
	}

	for (hwq = ndev->hwqs; hwq != end; hwq++)
		all_weights += npu_watchdog_measure(hwq);
	for (hwq = ndev->hwqs; hwq != end; hwq++) {
		if (!npu_hwq_is_busy(hwq))
			continue;
		/* A flooding queue is not judged by a job that has ended, but waits its turn. */
		if (!npu_hwq_has_result(hwq) && npu_watchdog_is_hung(hwq, all_weights))
			npu_queue_kill(hwq->queue, DRM_NPU_STATUS_HUNG);
		else
			npu_watchdog_arm(ndev);
	}
}

static void npu_watchdog_work(struct work_struct *work)
{
	bool cookie = dma_fence_begin_signalling();

	npu_watchdog_round(container_of(work, struct npu_device, watchdog.work));
	dma_fence_end_signalling(cookie);
}

void npu_watchdog_init(struct npu_device *ndev)
{
	INIT_DELAYED_WORK(&ndev->watchdog, npu_watchdog_work);
}

/* Fences may depend on the watchdog, so it needs a WQ_MEM_RECLAIM workqueue. */
void npu_watchdog_arm(struct npu_device *ndev)
{
	queue_delayed_work(ndev->sched_wq, &ndev->watchdog,
			   msecs_to_jiffies(NPU_WATCHDOG_PERIOD_MS));
}
