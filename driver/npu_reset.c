// SPDX-License-Identifier: GPL-2.0-only

/**
 * DOC: Stopping and resetting the device
 *
 * A failure, suspend, PCI error recovery, a reset through sysfs and removal all take the
 * device from NPU_RUNNING to NPU_STOPPED. That loses the jobs that were on it, and kills
 * their queues. Other queues keep their jobs, which are issued once it has started again.
 *
 * Two rules shape every path here. A job's memory may be freed as soon as its fence
 * signals, so DMA must have stopped before any queue is killed. And a fence must signal
 * in finite time, even if memory cannot be allocated.
 *
 * Stopping obeys both: it clears bus mastering, which needs only &npu_device.lock.
 * Starting obeys neither, as it may wait for the link, and pci_restore_state() takes a
 * mutex under which the kernel allocates. So no fence depends on it. While jobs wait for
 * a stopped device, a deadline runs, after which it is NPU_GONE and they are cancelled.
 */

#include <linux/iopoll.h>
#include <linux/pci.h>

#include <drm/drm_print.h>

#include "npu_device.h"
#include "npu_event.h"
#include "npu_hwq.h"
#include "npu_irq.h"
#include "npu_queue.h"
#include "npu_reset.h"
#include "npu_share.h"
#include "npu_trace.h"

/* How long jobs with fences have to end before a suspend kills them. */
#define NPU_DRAIN_TIMEOUT_US (2 * USEC_PER_SEC)
#define NPU_DRAIN_POLL_US (10 * USEC_PER_MSEC)

#define NPU_RESTART_TIMEOUT (15 * HZ)

/*
 * A transient fault may also hit the hardware queue resets that follow a function-level
 * reset, so the whole sequence is retried.
 */
#define NPU_RESET_TRIES 3

static void npu_device_set_state(struct npu_device *ndev, enum npu_state state)
{
	lockdep_assert_held(&ndev->lock);

	ndev->state = state;
	trace_npu_device_state(ndev);
}

/*
 * A queue with host events also has its event flags on the device. If it has no job
 * there, it survives when @keep_events says that they will be saved.
 */
static void npu_device_stop(struct npu_device *ndev, bool keep_events)
{
	struct npu_hwq *hwq;

	/* Stop DMA first: killing a queue signals its fences, which lets memory be freed. */
	pci_clear_master(npu_device_pci(ndev));
	npu_device_set_state(ndev, NPU_STOPPED);

	npu_for_each_hwq(hwq, ndev, ndev->held_hwqs) {
		struct npu_queue *queue = hwq->queue;
		bool lost = npu_hwq_is_busy(hwq) || (npu_hwq_has_events(hwq) && !keep_events);

		npu_hwq_abandon(hwq);
		if (lost)
			npu_queue_kill(queue, DRM_NPU_STATUS_RESET);
		else
			npu_queue_advance(queue);
	}
}

static void npu_device_mark_gone(struct npu_device *ndev)
{
	struct npu_queue *queue;

	npu_device_set_state(ndev, NPU_GONE);
	list_for_each_entry(queue, &ndev->queues, link)
		npu_queue_kill(queue, DRM_NPU_STATUS_RESET);
}

static void npu_device_give_up(struct npu_device *ndev, int error)
{
	guard(npu_device)(ndev);
	if (ndev->state != NPU_STOPPED)
		return;
	drm_err(&ndev->drm, "the device did not recover (%pe): remove it, and rescan\n",
		ERR_PTR(error));
	npu_device_mark_gone(ndev);
}

static void npu_device_deadline_work(struct work_struct *work)
{
	bool cookie = dma_fence_begin_signalling();

	npu_device_give_up(container_of(work, struct npu_device, deadline.work), -ENOLINK);
	dma_fence_end_signalling(cookie);
}

/* A deadline that is already running is not extended. */
static void npu_device_arm_deadline(struct npu_device *ndev)
{
	queue_delayed_work(ndev->sched_wq, &ndev->deadline, NPU_RESTART_TIMEOUT);
}

static int npu_device_reset_hwqs(struct npu_device *ndev)
{
	struct npu_hwq *hwq;

	npu_for_each_hwq(hwq, ndev, npu_device_all_hwqs(ndev)) {
		int ret = npu_hwq_reset(hwq);

		if (ret)
			return ret;
	}
	return 0;
}

/* An FPGA may come back from a reset with another design, which must be probed afresh. */
static bool npu_device_identity_matches(struct npu_device *ndev)
{
	return readl(ndev->regs + NPU_REG_VERSION) == ndev->version &&
	       readl(ndev->regs + NPU_REG_CAPS) == ndev->caps &&
	       readl(ndev->regs + NPU_REG_QUEUE_COUNT) == ndev->hwq_count;
}

static int npu_device_start(struct npu_device *ndev)
{
	struct npu_hwq *hwq;
	int ret;

	if (!npu_device_identity_matches(ndev))
		return -ENODEV;
	ret = npu_device_reset_hwqs(ndev);
	if (ret)
		return ret;
	npu_for_each_hwq(hwq, ndev, npu_device_all_hwqs(ndev))
		npu_event_restore(hwq);

	guard(npu_device)(ndev);
	/* The deadline may have passed meanwhile. */
	if (ndev->state == NPU_GONE)
		return -ENODEV;
	cancel_delayed_work(&ndev->deadline);
	ndev->needs_reset = false;
	pci_set_master(npu_device_pci(ndev));
	npu_irq_unmask(ndev);
	npu_device_set_state(ndev, NPU_RUNNING);

	npu_for_each_hwq(hwq, ndev, ndev->held_hwqs) {
		npu_queue_advance(hwq->queue);
		wake_up_all(&hwq->queue->changed);
	}
	npu_share_rotate(ndev);
	return 0;
}

/*
 * pci_reset_function() cannot be used. It takes device_lock(), which the PCI core holds
 * as it calls the driver, and it would save a configuration that may already be lost.
 */
static int npu_device_reset_function(struct npu_device *ndev)
{
	struct pci_dev *pdev = npu_device_pci(ndev);
	int ret;

	/* pcie_reset_flr() would poll an absent device for a minute. */
	if (!pci_device_is_present(pdev))
		return -ENOLINK;

	drm_notice(&ndev->drm, "resetting the device\n");
	ret = pcie_reset_flr(pdev, false);
	if (ret)
		return ret;

	/*
	 * The reset leaves it in D0. If the PCI core failed to wake it while its link was
	 * down, the core takes it to be off, and would not restore its MSI message.
	 * pci_set_power_state() would take pci_bus_sem, which error recovery already holds.
	 */
	pdev->current_state = PCI_D0;
	ret = pci_load_saved_state(pdev, ndev->pci_state);
	if (!ret)
		pci_restore_state(pdev);
	return ret;
}

static int npu_device_reset_and_start(struct npu_device *ndev)
{
	unsigned int tries = NPU_RESET_TRIES;
	int ret;

	do
		ret = npu_device_reset_function(ndev) ?: npu_device_start(ndev);
	while (ret == -ETIMEDOUT && --tries);
	return ret;
}

static void npu_device_restart(struct npu_device *ndev)
{
	bool needs_reset;
	int ret;

	lockdep_assert_held(&ndev->state_lock);

	scoped_guard(npu_device, ndev) {
		if (ndev->state != NPU_STOPPED)
			return;
		needs_reset = ndev->needs_reset;
		npu_device_arm_deadline(ndev);
	}
	if (!needs_reset && !npu_device_start(ndev))
		return;

	/*
	 * A link can fail before the PCI core says so. The core even wakes a sleeping device
	 * before it does. So leave an absent device to error recovery, or to the deadline.
	 */
	ret = npu_device_reset_and_start(ndev);
	if (ret && ret != -ENOLINK)
		npu_device_give_up(ndev, ret);
}

static void npu_device_recovery_work(struct work_struct *work)
{
	struct npu_device *ndev = container_of(work, struct npu_device, recovery);

	guard(mutex)(&ndev->state_lock);
	if (!ndev->paused)
		npu_device_restart(ndev);
}

/**
 * npu_device_fail() - Stop a device that ignores its driver, and have it reset
 * @ndev: The device, which is running, with its lock held.
 *
 * Kills every queue that has anything on it. On return no old job can reach memory.
 */
void npu_device_fail(struct npu_device *ndev)
{
	ndev->needs_reset = true;
	npu_device_stop(ndev, false);
	npu_device_arm_deadline(ndev);
	queue_work(system_long_wq, &ndev->recovery);
}

/* Stops a device that is believed to work, and leaves it idle until npu_device_resume(). */
static void npu_device_quiesce(struct npu_device *ndev)
{
	struct npu_hwq *hwq;

	guard(mutex)(&ndev->state_lock);
	ndev->paused = true;
	scoped_guard(npu_device, ndev) {
		ndev->draining = false;
		if (ndev->state != NPU_RUNNING)
			return;
		npu_device_stop(ndev, ndev->caps & NPU_CAP_EVENT_TAKE);
	}

	npu_for_each_hwq(hwq, ndev, npu_device_all_hwqs(ndev))
		npu_event_save(hwq);
	if (npu_device_reset_hwqs(ndev)) {
		guard(npu_device)(ndev);
		ndev->needs_reset = true;
	}
}

/*
 * Queues with host events do not count. Their jobs may be waiting for a process that is
 * frozen, and no fence depends on them.
 */
static bool npu_device_has_fences(struct npu_device *ndev, bool only_running)
{
	struct npu_queue *queue;

	guard(npu_device)(ndev);
	list_for_each_entry(queue, &ndev->queues, link)
		if (npu_queue_has_fences(queue) && (queue->hwq || !only_running))
			return true;
	return false;
}

static void npu_device_wait_for_fences(struct npu_device *ndev, bool only_running)
{
	bool busy;

	read_poll_timeout(npu_device_has_fences, busy, !busy, NPU_DRAIN_POLL_US,
			  NPU_DRAIN_TIMEOUT_US, false, ndev, only_running);
}

/**
 * npu_device_pause() - Stop the device briefly, until npu_device_resume()
 * @ndev: The device.
 *
 * Jobs already issued get NPU_DRAIN_TIMEOUT_US to end. The others stay queued.
 */
void npu_device_pause(struct npu_device *ndev)
{
	scoped_guard(npu_device, ndev)
		ndev->draining = true;
	npu_device_wait_for_fences(ndev, true);
	npu_device_quiesce(ndev);
	npu_device_arm_deadline(ndev);
}

/**
 * npu_device_suspend() - Stop the device for an unbounded time
 * @ndev: The device, to which nobody is submitting.
 *
 * Unlike npu_device_pause(), this leaves no fence pending: queues whose jobs do not end
 * in time are killed. Otherwise a driver that suspends after this one and waits for
 * such a fence would block the suspend for ever.
 */
void npu_device_suspend(struct npu_device *ndev)
{
	struct npu_queue *queue;

	npu_device_wait_for_fences(ndev, false);
	npu_device_quiesce(ndev);
	scoped_guard(npu_device, ndev)
		list_for_each_entry(queue, &ndev->queues, link)
			if (npu_queue_has_fences(queue))
				npu_queue_kill(queue, DRM_NPU_STATUS_RESET);
	cancel_delayed_work_sync(&ndev->deadline);
	cancel_delayed_work_sync(&ndev->watchdog);
}

/**
 * npu_device_isolate() - Stop using a device whose link has failed
 * @ndev: The device. Its registers are not touched.
 *
 * Queued jobs wait for npu_device_resume(), which then resets the function. Not every
 * kernel tells the driver when recovery has failed, but the deadline covers that.
 */
void npu_device_isolate(struct npu_device *ndev)
{
	guard(mutex)(&ndev->state_lock);
	ndev->paused = true;

	guard(npu_device)(ndev);
	ndev->needs_reset = true;
	if (ndev->state == NPU_RUNNING)
		npu_device_stop(ndev, false);
	if (ndev->state == NPU_STOPPED)
		npu_device_arm_deadline(ndev);
}

/**
 * npu_device_resume() - Start a stopped device
 * @ndev: The device.
 *
 * Return: true if the device is running.
 */
bool npu_device_resume(struct npu_device *ndev)
{
	guard(mutex)(&ndev->state_lock);
	ndev->paused = false;
	npu_device_restart(ndev);

	guard(npu_device)(ndev);
	return ndev->state == NPU_RUNNING;
}

/**
 * npu_device_shutdown() - Stop the device for good, and kill every queue
 * @ndev: The device.
 */
void npu_device_shutdown(struct npu_device *ndev)
{
	struct npu_hwq *hwq;

	npu_device_quiesce(ndev);
	scoped_guard(npu_device, ndev)
		npu_device_mark_gone(ndev);

	cancel_work_sync(&ndev->recovery);
	cancel_delayed_work_sync(&ndev->deadline);
	cancel_delayed_work_sync(&ndev->watchdog);
	npu_for_each_hwq(hwq, ndev, npu_device_all_hwqs(ndev)) {
		cancel_delayed_work_sync(&hwq->poll);
		cancel_work_sync(&hwq->flood_work);
	}
	flush_work(&ndev->dump.work);
}

void npu_device_init_recovery(struct npu_device *ndev)
{
	INIT_WORK(&ndev->recovery, npu_device_recovery_work);
	INIT_DELAYED_WORK(&ndev->deadline, npu_device_deadline_work);
}
