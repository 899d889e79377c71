// SPDX-License-Identifier: GPL-2.0-only

/**
 * DOC: Hardware queues
 *
 * The device has up to NPU_MAX_QUEUES hardware queues, and shares its time among those
 * that have work. Each has a ring, into which the driver writes one call descriptor for
 * each job, and an array in which the device writes each call's result. Results are
 * matched to calls by a sequence number that the driver chose, so the ring's head
 * register is never needed.
 *
 * A reset or a halt takes effect when the hardware queue's slice ends, or on a broken
 * device never. So the driver makes its request and looks once. If that is too soon,
 * &npu_hwq.poll goes on looking while the other hardware queues work as usual.
 *
 * Each group of raised events costs a register read, so a job that raises events without
 * pause could keep the interrupt thread from every other client. Such a queue is said to
 * be flooding. Its interrupts are masked, and once in each of the watchdog's rounds
 * &npu_hwq.flood_work takes its events and results. Only other flooding queues wait for
 * that.
 */

#include <linux/dma-mapping.h>
#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/iopoll.h>

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include <npu/desc.h>

#include "npu_device.h"
#include "npu_drv.h"
#include "npu_event.h"
#include "npu_hwq.h"
#include "npu_job.h"
#include "npu_queue.h"
#include "npu_reset.h"
#include "npu_trace.h"
#include "npu_vm.h"
#include "npu_watchdog.h"

/* The device takes head == tail to mean empty, so the ring must never become full. */
#define NPU_RING_CALLS (2 * NPU_MAX_PENDING_JOBS)

#define NPU_IRQ_USED (NPU_IRQ_ERROR | NPU_IRQ_EVENT | NPU_IRQ_RESULT)
/* More groups of events than this in one interrupt is a flood. */
#define NPU_EVENT_FLOOD_GROUPS 64

struct npu_hwq_memory {
	struct npu_desc_call ring[NPU_RING_CALLS];
	struct npu_result results[NPU_MAX_PENDING_JOBS];
};

static void npu_hwq_restart_watchdog(struct npu_hwq *hwq)
{
	hwq->stalled_rounds = 0;
	hwq->job_seen = false;
	hwq->job_ns = 0;
}

/* On some buses, a device that has lost its BARs reads as zeros, which look like success. */
bool npu_hwq_answers(const struct npu_hwq *hwq)
{
	return readl(hwq->regs + NPU_REG_CQ_SIZE) == sizeof(hwq->memory->ring);
}

/* Returns 0 once it is set up afresh, -EBUSY if it is still resetting, or another error. */
static int npu_hwq_finish_reset(struct npu_hwq *hwq)
{
	u32 control = readl(hwq->regs + NPU_REG_CONTROL);

	if (control)
		return control == U32_MAX ? -ENODEV : -EBUSY;

	hwq->issued = 0;
	hwq->completed = 0;
	hwq->masked = false;
	hwq->deferred_status = 0;
	hwq->used = false;
	npu_hwq_restart_watchdog(hwq);
	lo_hi_writeq(hwq->dma, hwq->regs + NPU_REG_CQ_BASE_LO);
	writel(sizeof(hwq->memory->ring), hwq->regs + NPU_REG_CQ_SIZE);
	writel(NPU_IRQ_USED, hwq->regs + NPU_REG_IRQ_ENABLE);
	return npu_hwq_answers(hwq) ? 0 : -EIO;
}

/**
 * npu_hwq_reset() - Reset a hardware queue of a stopped device, and wait for it
 * @hwq: The hardware queue.
 *
 * Return: 0, -ETIMEDOUT, or another error if the device does not answer.
 */
int npu_hwq_reset(struct npu_hwq *hwq)
{
	u32 control;

	lockdep_assert_held(&hwq->ndev->state_lock);

	writel(NPU_CONTROL_RESET, hwq->regs + NPU_REG_CONTROL);
	if (readl_poll_timeout(hwq->regs + NPU_REG_CONTROL, control, !control || control == U32_MAX,
			       NPU_HANDSHAKE_POLL_US,
			       (u64)npu_handshake_timeout_ms() * USEC_PER_MSEC))
		return -ETIMEDOUT;

	guard(npu_device)(hwq->ndev);
	hwq->request = NPU_HWQ_NO_REQUEST;
	return npu_hwq_finish_reset(hwq);
}

static void npu_hwq_write_call(struct npu_hwq *hwq, const struct npu_job *job)
{
	unsigned int result = hwq->issued % NPU_MAX_PENDING_JOBS;
	struct npu_queue *queue = hwq->queue;

	trace_npu_job_issue(job, hwq);
	hwq->memory->results[result].seqno = 0;
	hwq->memory->ring[hwq->issued % NPU_RING_CALLS] = (struct npu_desc_call){
		.header.opcode = NPU_OP_CALL,
		.header.flags = queue->host_events ? NPU_CALL_HOST_EVENTS : 0,
		.header.size = sizeof(struct npu_desc_call) / NPU_DESC_UNIT,
		.address = cpu_to_le64(job->address),
		.size = cpu_to_le32(job->size),
		.priority = cpu_to_le32(queue->priority),
		.root = cpu_to_le64(npu_vm_root(job->vm)),
		.result = cpu_to_le64(hwq->dma + offsetof(struct npu_hwq_memory, results[result])),
		.seqno = cpu_to_le64(hwq->issued + 1),
		.budget_ns = cpu_to_le64(queue->budget_ns),
	};
	hwq->issued++;
	hwq->used = true;
}

static void npu_hwq_update_mask(struct npu_hwq *hwq)
{
	bool masked = hwq->queue->flooding;

	if (masked != hwq->masked)
		writel(masked ? 0 : NPU_IRQ_USED, hwq->regs + NPU_REG_IRQ_ENABLE);
	hwq->masked = masked;
}

static void npu_hwq_ring_doorbell(struct npu_hwq *hwq)
{
	writel(hwq->issued % NPU_RING_CALLS * sizeof(struct npu_desc_call),
	       hwq->regs + NPU_REG_CQ_TAIL);
	writel(1, hwq->regs + NPU_REG_DOORBELL);
}

/* Gives the device up to @most of the holder's ready jobs. */
void npu_hwq_issue(struct npu_hwq *hwq, unsigned int most)
{
	struct npu_queue *queue = hwq->queue;

	if (queue->issued == queue->ready || !npu_device_takes_jobs(hwq->ndev))
		return;
	npu_hwq_update_mask(hwq);
	for (; most && queue->issued != queue->ready; most--)
		npu_hwq_write_call(hwq, *npu_queue_job(queue, ++queue->issued));
	npu_hwq_ring_doorbell(hwq);
	npu_watchdog_arm(hwq->ndev);
}

static const struct npu_result *npu_hwq_result(const struct npu_hwq *hwq, u64 call)
{
	return &hwq->memory->results[call % NPU_MAX_PENDING_JOBS];
}

/* Whether the device has written a result that the driver has yet to take. */
bool npu_hwq_has_result(const struct npu_hwq *hwq)
{
	return npu_hwq_is_busy(hwq) && READ_ONCE(npu_hwq_result(hwq, hwq->completed)->seqno);
}

/**
 * struct npu_completions - The results that a hardware queue has written
 * @end: The index of the first call that has no valid result yet.
 * @raised: At least one of the completed jobs raised an event.
 * @bad_seqno: The result at @end has been written, with the wrong sequence number.
 */
struct npu_completions {
	u64 end;
	bool raised;
	bool bad_seqno;
};

static struct npu_completions npu_hwq_find_completions(const struct npu_hwq *hwq)
{
	struct npu_completions done = { .end = hwq->completed };

	for (; done.end != hwq->issued; done.end++) {
		const struct npu_result *result = npu_hwq_result(hwq, done.end);
		u64 seqno = le64_to_cpu(READ_ONCE(result->seqno));

		if (seqno != done.end + 1) {
			done.bad_seqno = seqno;
			break;
		}
		/* The device writes seqno last, so read the other fields after it. */
		dma_rmb();
		done.raised |= le16_to_cpu(result->flags) & NPU_RESULT_RAISED;
	}
	return done;
}

/*
 * The first call without a result may have begun, and those after it have not. Returns 0
 * once the ring ends there, or -EBUSY if the hardware queue has not halted yet.
 */
static int npu_hwq_finish_recall(struct npu_hwq *hwq)
{
	u32 status = readl(hwq->regs + NPU_REG_STATUS);
	struct npu_completions done;

	if (!(status & (NPU_STATUS_HALTED | NPU_STATUS_ERROR)))
		return -EBUSY;

	/*
	 * After an error the results do not say where the device is, and a tail behind its
	 * head would make it run stale calls. Leave it halted, for npu_hwq_service() to kill.
	 */
	done = npu_hwq_find_completions(hwq);
	if (status & NPU_STATUS_ERROR || done.bad_seqno)
		return 0;

	if (hwq->issued > done.end + 1) {
		hwq->queue->issued -= hwq->issued - (done.end + 1);
		hwq->issued = done.end + 1;
		npu_hwq_ring_doorbell(hwq);
	}
	writel(NPU_CONTROL_RESUME, hwq->regs + NPU_REG_CONTROL);
	return 0;
}

static void npu_hwq_end_dump(struct npu_hwq *hwq, u32 flags)
{
	if (hwq->dumping)
		npu_dump_commit(&hwq->ndev->dump, flags);
	hwq->dumping = false;
}

/* Returns 0 if the device has done what was asked, -EBUSY if not yet, or another error. */
static int npu_hwq_check_request(struct npu_hwq *hwq)
{
	int ret = hwq->request == NPU_HWQ_HALT ? npu_hwq_finish_recall(hwq) :
						 npu_hwq_finish_reset(hwq);

	if (!ret) {
		hwq->request = NPU_HWQ_NO_REQUEST;
		npu_hwq_end_dump(hwq, 0);
	}
	return ret;
}

/* A failure is left to the poll too, so that the caller sees no other queue change. */
static void npu_hwq_make_request(struct npu_hwq *hwq, enum npu_hwq_request request)
{
	hwq->request = request;
	hwq->requested_at = jiffies;
	writel(request == NPU_HWQ_HALT ? NPU_CONTROL_HALT : NPU_CONTROL_RESET,
	       hwq->regs + NPU_REG_CONTROL);
	if (npu_hwq_check_request(hwq))
		queue_delayed_work(hwq->ndev->sched_wq, &hwq->poll, 1);
}

static void npu_hwq_poll(struct npu_hwq *hwq)
{
	unsigned long expiry = hwq->requested_at + msecs_to_jiffies(npu_handshake_timeout_ms());
	struct npu_queue *queue = hwq->queue;
	int ret;

	if (hwq->request == NPU_HWQ_NO_REQUEST || hwq->ndev->state != NPU_RUNNING)
		return;

	ret = npu_hwq_check_request(hwq);
	if (!ret) {
		npu_queue_advance(queue);
		wake_up_all(&queue->changed);
	} else if (ret == -EBUSY && time_is_after_jiffies(expiry)) {
		queue_delayed_work(hwq->ndev->sched_wq, &hwq->poll, 1);
	} else if (hwq->request == NPU_HWQ_HALT) {
		npu_queue_kill(queue, DRM_NPU_STATUS_HUNG);
	} else {
		if (!hwq->dumping && npu_queue_is_dead(queue))
			hwq->dumping = npu_dump_begin(queue);
		npu_hwq_end_dump(hwq, NPU_COREDUMP_IGNORED_RESET);
		npu_device_fail(hwq->ndev);
	}
}

static void npu_hwq_poll_work(struct work_struct *work)
{
	struct npu_hwq *hwq = container_of(work, struct npu_hwq, poll.work);
	bool cookie = dma_fence_begin_signalling();

	scoped_guard(npu_device, hwq->ndev)
		npu_hwq_poll(hwq);
	dma_fence_end_signalling(cookie);
}

/* Takes the jobs that have not begun out of the ring, and gives them back to their queue. */
void npu_hwq_recall(struct npu_hwq *hwq)
{
	if (hwq->request == NPU_HWQ_NO_REQUEST && hwq->issued - hwq->completed > 1)
		npu_hwq_make_request(hwq, NPU_HWQ_HALT);
}

/*
 * Jobs with host events do not clear the event flags as they start. Without a reset, a
 * new holder's would see those that the previous one left.
 */
void npu_hwq_clear_events(struct npu_hwq *hwq)
{
	if (hwq->used)
		npu_hwq_make_request(hwq, NPU_HWQ_RESET);
	wake_up_all(&hwq->queue->changed);
}

/* Whether its event flags belong to a live queue with host events. */
bool npu_hwq_has_events(const struct npu_hwq *hwq)
{
	return hwq->queue && hwq->queue->host_events && !npu_queue_is_dead(hwq->queue) &&
	       hwq->request != NPU_HWQ_RESET;
}

/* No result will be read for them, and a npu_hwq_service() that dropped the lock gives up. */
static void npu_hwq_forget_calls(struct npu_hwq *hwq)
{
	hwq->completed = hwq->issued;
	hwq->epoch++;
}

/*
 * Only failures of the device get a devcoredump. The kernel keeps one dump at a time,
 * so if a bad job produced one, any user could crowd out the dump that matters.
 */
static bool npu_is_device_failure(const struct drm_npu_result *cause)
{
	if (cause->error == NPU_ERR_DMA_FAULT)
		return !(cause->detail & (NPU_FAULT_UNMAPPED | NPU_FAULT_READ_ONLY));
	return cause->status == DRM_NPU_STATUS_HUNG || cause->error == NPU_ERR_INTERNAL;
}

/**
 * npu_hwq_stop() - Take a dead queue's work off the device
 * @hwq: Its hardware queue. The work may go on until &npu_hwq.request has been cleared.
 */
void npu_hwq_stop(struct npu_hwq *hwq)
{
	struct npu_queue *queue = hwq->queue;

	lockdep_assert_held(&hwq->ndev->lock);

	if (hwq->ndev->state != NPU_RUNNING) {
		npu_hwq_abandon(hwq);
		return;
	}
	if (npu_is_device_failure(&queue->cause)) {
		drm_notice(&hwq->ndev->drm, "hardware queue %u failed a job of %s[%d]\n",
			   npu_hwq_index(hwq), queue->comm, queue->pid);
		hwq->dumping = npu_dump_begin(queue);
	}
	npu_hwq_forget_calls(hwq);
	npu_hwq_make_request(hwq, NPU_HWQ_RESET);
}

/**
 * npu_hwq_abandon() - Expect nothing more of a hardware queue, as the device has stopped
 * @hwq: The hardware queue, which has a holder.
 */
void npu_hwq_abandon(struct npu_hwq *hwq)
{
	npu_hwq_forget_calls(hwq);
	npu_hwq_end_dump(hwq, 0);
	/* A new holder goes on waiting for its reset, which starting the device provides. */
	if (hwq->request == NPU_HWQ_HALT || npu_queue_is_dead(hwq->queue))
		hwq->request = NPU_HWQ_NO_REQUEST;
}

static struct drm_npu_result npu_hwq_read_result(const struct npu_result *from)
{
	struct drm_npu_result result = {
		.error = le16_to_cpu(from->error),
		.address = le64_to_cpu(from->address),
		.offset = le32_to_cpu(from->offset),
		.detail = le32_to_cpu(from->detail),
		.dropped = le32_to_cpu(from->dropped),
		.busy_ns = le64_to_cpu(from->busy_ns),
		.cycles = le64_to_cpu(from->cycles),
		.dpu_busy = le64_to_cpu(from->dpu_busy),
		.dpu_stalled = le64_to_cpu(from->dpu_stalled),
	};

	if (result.error)
		result.status = DRM_NPU_STATUS_FAULT;
	else if (result.dropped)
		result.status = DRM_NPU_STATUS_DROPPED;
	return result;
}

/*
 * The watchdog has already added its estimate to the file's time, so add only the
 * remainder. Nothing is taken back, as fdinfo's counters must not decrease.
 */
static void npu_hwq_account_job(struct npu_hwq *hwq, const struct drm_npu_result *result)
{
	struct npu_file *file = hwq->queue->file;

	file->busy_ns += max(result->busy_ns, hwq->job_ns) - hwq->job_ns;
	file->cycles += result->cycles;
	npu_hwq_restart_watchdog(hwq);
}

/* Returns false if a job has failed, and so killed the queue. */
static bool npu_hwq_complete_jobs(struct npu_hwq *hwq, u64 end)
{
	for (; hwq->completed < end; hwq->completed++) {
		struct drm_npu_result result =
			npu_hwq_read_result(npu_hwq_result(hwq, hwq->completed));

		npu_hwq_account_job(hwq, &result);
		if (result.status == DRM_NPU_STATUS_FAULT) {
			npu_queue_kill_with(hwq->queue, &result);
			return false;
		}
		npu_queue_complete(hwq->queue, &result);
	}
	return true;
}

/* The jobs' events must have been collected. */
static void npu_hwq_finish_service(struct npu_hwq *hwq, struct npu_completions done, u32 status)
{
	struct npu_queue *queue = hwq->queue;

	if (!npu_hwq_complete_jobs(hwq, done.end))
		return;

	/* A job's error comes with a result. Any other means that the device has failed. */
	if (done.bad_seqno || status & NPU_IRQ_ERROR) {
		npu_queue_kill(queue, DRM_NPU_STATUS_HUNG);
		return;
	}
	npu_hwq_update_mask(hwq);
	npu_queue_advance(queue);
}

/* Returns whether it has a holder that awaits results. */
static bool npu_hwq_acknowledge(struct npu_hwq *hwq, u32 status)
{
	writel(status, hwq->regs + NPU_REG_IRQ_STATUS);
	return hwq->queue && hwq->request != NPU_HWQ_RESET;
}

/**
 * npu_hwq_try_service() - Do the usual part of npu_hwq_service(), in any context
 * @hwq: The hardware queue.
 *
 * Return: false if there are events or errors, which need npu_hwq_service().
 */
bool npu_hwq_try_service(struct npu_hwq *hwq)
{
	u32 status = readl(hwq->regs + NPU_REG_IRQ_STATUS);
	struct npu_completions done;

	lockdep_assert_held(&hwq->ndev->lock);

	if (status & (NPU_IRQ_EVENT | NPU_IRQ_ERROR))
		return false;
	if (!npu_hwq_acknowledge(hwq, status))
		return true;

	done = npu_hwq_find_completions(hwq);
	if (done.raised)
		return false;
	npu_hwq_finish_service(hwq, done, status);
	return true;
}

/*
 * Returns false if there were more than @most groups of events. Then no job has been
 * completed, and the caller must see to another try.
 */
static bool npu_hwq_service_up_to(struct npu_hwq *hwq, int most)
{
	u32 status = readl(hwq->regs + NPU_REG_IRQ_STATUS);
	struct npu_completions done;
	int groups = 0;

	/* The device has stopped answering, so reset it rather than blame this job. */
	if (status == U32_MAX) {
		npu_device_fail(hwq->ndev);
		return true;
	}
	if (!npu_hwq_acknowledge(hwq, status))
		return true;
	status |= hwq->deferred_status;
	hwq->deferred_status = 0;

	/*
	 * A job's events must be visible by the time its fence signals, but its result can
	 * reach memory before NPU_IRQ_EVENT is set. So find the results first, then collect
	 * events if either source says so, and only then complete the jobs.
	 */
	done = npu_hwq_find_completions(hwq);
	if (status & NPU_IRQ_EVENT || done.raised)
		groups = npu_event_collect(hwq, min(most + 1, NPU_EVENT_GROUPS));
	if (groups < 0)
		return true;

	hwq->queue->flooding = groups > NPU_EVENT_FLOOD_GROUPS;
	if (groups > most) {
		hwq->deferred_status |= status | NPU_IRQ_EVENT;
		npu_hwq_update_mask(hwq);
		return false;
	}
	npu_hwq_finish_service(hwq, done, status);
	return true;
}

static void npu_hwq_flood_work(struct work_struct *work)
{
	struct npu_hwq *hwq = container_of(work, struct npu_hwq, flood_work);
	bool cookie = dma_fence_begin_signalling();

	/* A busy hardware queue also keeps the device awake. */
	scoped_guard(npu_device, hwq->ndev)
		if (npu_hwq_is_busy(hwq))
			npu_hwq_service_up_to(hwq, NPU_EVENT_GROUPS);
	dma_fence_end_signalling(cookie);
}

/**
 * npu_hwq_service() - Acknowledge a hardware queue's interrupt, and take its events and results
 * @hwq: The hardware queue. It need not have an interrupt pending.
 *
 * A flood is left to &npu_hwq.flood_work. This may drop the device's lock, and sleep.
 */
void npu_hwq_service(struct npu_hwq *hwq)
{
	lockdep_assert_held(&hwq->ndev->lock);

	if ((hwq->masked && npu_hwq_is_busy(hwq)) ||
	    !npu_hwq_service_up_to(hwq, NPU_EVENT_FLOOD_GROUPS))
		queue_work(hwq->ndev->flood_wq, &hwq->flood_work);
}

static void npu_hwq_free_saved_events(struct drm_device *drm, void *unused)
{
	struct npu_device *ndev = to_npu_device(drm);

	for (unsigned int i = 0; i < ndev->hwq_count; i++)
		kfree(ndev->hwqs[i].saved_events);
}

int npu_hwq_init_all(struct npu_device *ndev)
{
	ndev->hwqs = drmm_kcalloc(&ndev->drm, ndev->hwq_count, sizeof(*ndev->hwqs), GFP_KERNEL);
	if (!ndev->hwqs)
		return -ENOMEM;

	for (unsigned int i = 0; i < ndev->hwq_count; i++) {
		struct npu_hwq *hwq = &ndev->hwqs[i];

		hwq->ndev = ndev;
		hwq->regs = ndev->regs + NPU_QUEUE_BASE(i);
		INIT_DELAYED_WORK(&hwq->poll, npu_hwq_poll_work);
		INIT_WORK(&hwq->flood_work, npu_hwq_flood_work);
		hwq->memory = dmam_alloc_coherent(ndev->drm.dev, sizeof(*hwq->memory), &hwq->dma,
						  GFP_KERNEL);
		if (!hwq->memory)
			return -ENOMEM;
	}
	return drmm_add_action(&ndev->drm, npu_hwq_free_saved_events, NULL);
}
