// SPDX-License-Identifier: GPL-2.0-only

/**
 * DOC: Watchdog
 *
 * While any slot has work, the watchdog does what a lost interrupt would have
 * done, and asks the slot for progress. It counts its own rounds and not time,
 * so that a machine that was paused accuses nobody.
 *
 * The device enforces budgets, but a fence must signal even if it does not.
 * So the watchdog also reckons how long each job has run, from the shares of
 * the slots that compete with it.
 */

#include <linux/io.h>
#include <linux/module.h>

#include "npu_device.h"
#include "npu_drv.h"
#include "npu_queue.h"
#include "npu_slot.h"
#include "npu_watchdog.h"

#define NPU_WATCHDOG_PERIOD_MS 250
/* An emulated device on a busy host gets only a part of the time that is reckoned. */
#define NPU_BUDGET_SLACK 16

static unsigned int hang_ms = 5000;
module_param(hang_ms, uint, 0644);
MODULE_PARM_DESC(hang_ms, "How long a busy hardware queue may make no progress (default 5000)");

/* Returns the slot's weight among those that had the device's time in this round. */
static unsigned int npu_watchdog_measure(struct npu_slot *slot)
{
	u32 before = slot->progress;

	slot->weight = 0;
	if (npu_slot_is_busy(slot)) {
		slot->progress = readl(slot->regs + NPU_REG_PROGRESS);
		if (slot->progress != before)
			slot->weight = BIT(slot->queue->priority);
	}
	return slot->weight;
}

/* Only a job that was there in the last round too has had a whole round's share. */
static void npu_watchdog_reckon(struct npu_slot *slot, unsigned int all_weights)
{
	u32 share_ns = NPU_WATCHDOG_PERIOD_MS * NSEC_PER_MSEC / all_weights * slot->weight;

	if (slot->job_seen && !slot->queue->host_events) {
		slot->job_ns += share_ns;
		slot->queue->file->busy_ns += share_ns;
	}
	slot->job_seen = true;
}

static bool npu_watchdog_waits_for_host(const struct npu_slot *slot)
{
	return slot->queue->host_events && readl(slot->regs + NPU_REG_STATUS) & NPU_STATUS_BLOCKED;
}

static bool npu_watchdog_is_hung(struct npu_slot *slot, unsigned int all_weights)
{
	unsigned int patience_ms = READ_ONCE(hang_ms);

	if (!slot->weight && !npu_watchdog_waits_for_host(slot))
		return ++slot->idle_checks > patience_ms / NPU_WATCHDOG_PERIOD_MS;

	slot->idle_checks = 0;
	if (slot->weight)
		npu_watchdog_reckon(slot, all_weights);
	return slot->job_ns >
	       NPU_BUDGET_SLACK * slot->queue->budget_ns + (u64)patience_ms * NSEC_PER_MSEC;
}

static void npu_watchdog_work(struct work_struct *work)
{
	struct npu_device *ndev = container_of(work, struct npu_device, watchdog.work);
	struct npu_slot *slot, *end = ndev->slots + ndev->slot_count;
	unsigned int all_weights = 0;

	guard(npu_device)(ndev);
	for (slot = ndev->slots; slot != end; slot++) {
		if (npu_slot_is_busy(slot)) {
			npu_slot_service(slot);
			npu_device_relax(ndev);
		}
	}

	for (slot = ndev->slots; slot != end; slot++)
		all_weights += npu_watchdog_measure(slot);
	for (slot = ndev->slots; slot != end; slot++) {
		if (!npu_slot_is_busy(slot))
			continue;
		if (npu_watchdog_is_hung(slot, all_weights))
			npu_queue_kill(slot->queue, DRM_NPU_STATUS_HUNG);
		else
			npu_watchdog_arm(ndev);
	}
}

void npu_watchdog_init(struct npu_device *ndev)
{
	INIT_DELAYED_WORK(&ndev->watchdog, npu_watchdog_work);
}

/* Fences may depend on the watchdog, so it runs where there is a rescuer. */
void npu_watchdog_arm(struct npu_device *ndev)
{
	queue_delayed_work(ndev->sched_wq, &ndev->watchdog,
			   msecs_to_jiffies(NPU_WATCHDOG_PERIOD_MS));
}
