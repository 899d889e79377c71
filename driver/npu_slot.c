// SPDX-License-Identifier: GPL-2.0-only

#include <linux/dma-mapping.h>
#include <linux/io-64-nonatomic-lo-hi.h>

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include <npu/desc.h>

#include "npu_device.h"
#include "npu_drv.h"
#include "npu_event.h"
#include "npu_job.h"
#include "npu_queue.h"
#include "npu_slot.h"
#include "npu_trace.h"
#include "npu_vm.h"
#include "npu_watchdog.h"

/* A full ring would look empty, so it has room to spare. */
#define NPU_RING_CALLS (2 * NPU_MAX_PENDING_JOBS)

#define NPU_IRQ_USED (NPU_IRQ_ERROR | NPU_IRQ_EVENT | NPU_IRQ_RESULT)
/* More groups of events than this in one interrupt is a flood. */
#define NPU_EVENT_FLOOD 64

struct npu_slot_memory {
	struct npu_desc_call ring[NPU_RING_CALLS];
	struct npu_result results[NPU_MAX_PENDING_JOBS];
};

int npu_slot_init_all(struct npu_device *ndev)
{
	ndev->slots = drmm_kcalloc(&ndev->drm, ndev->slot_count, sizeof(*ndev->slots), GFP_KERNEL);
	if (!ndev->slots)
		return -ENOMEM;

	for (unsigned int i = 0; i < ndev->slot_count; i++) {
		struct npu_slot *slot = &ndev->slots[i];

		slot->ndev = ndev;
		slot->regs = ndev->regs + NPU_QUEUE_BASE(i);
		slot->memory = dmam_alloc_coherent(ndev->drm.dev, sizeof(*slot->memory), &slot->dma,
						   GFP_KERNEL);
		if (!slot->memory)
			return -ENOMEM;
		list_add_tail(&slot->link, &ndev->free_slots);
	}
	return 0;
}

static void npu_slot_watch_next_job(struct npu_slot *slot)
{
	slot->idle_checks = 0;
	slot->job_seen = false;
	slot->job_ns = 0;
}

/**
 * npu_slot_reset() - Stop whatever a slot is running, and set it up afresh
 * @slot: The slot.
 *
 * Return: 0, or an error if the device may still be running it.
 */
int npu_slot_reset(struct npu_slot *slot)
{
	int ret;

	lockdep_assert_held(&slot->ndev->lock);

	ret = npu_device_handshake(slot->regs + NPU_REG_CONTROL, NPU_CONTROL_RESET);
	if (ret)
		return ret;

	slot->issued = 0;
	slot->reaped = 0;
	slot->masked = false;
	npu_slot_watch_next_job(slot);
	lo_hi_writeq(slot->dma, slot->regs + NPU_REG_CQ_BASE_LO);
	writel(sizeof(slot->memory->ring), slot->regs + NPU_REG_CQ_SIZE);
	writel(NPU_IRQ_USED, slot->regs + NPU_REG_IRQ_ENABLE);
	/* On some buses, a device that has lost its BARs reads as zeros. */
	return readl(slot->regs + NPU_REG_CQ_SIZE) == sizeof(slot->memory->ring) ? 0 : -EIO;
}

static void npu_slot_write_call(struct npu_slot *slot, const struct npu_job *job)
{
	unsigned int result = slot->issued % NPU_MAX_PENDING_JOBS;
	struct npu_queue *queue = slot->queue;

	trace_npu_job_issue(job, slot);
	slot->memory->results[result].seqno = 0;
	slot->memory->ring[slot->issued % NPU_RING_CALLS] = (struct npu_desc_call){
		.header.opcode = NPU_OP_CALL,
		.header.flags = queue->host_events ? NPU_CALL_HOST_EVENTS : 0,
		.header.size = sizeof(struct npu_desc_call) / NPU_DESC_UNIT,
		.address = cpu_to_le64(job->address),
		.size = cpu_to_le32(job->size),
		.priority = cpu_to_le32(queue->priority),
		.root = cpu_to_le64(npu_vm_root(job->vm)),
		.result =
			cpu_to_le64(slot->dma + offsetof(struct npu_slot_memory, results[result])),
		.seqno = cpu_to_le64(slot->issued + 1),
		.budget_ns = cpu_to_le64(queue->budget_ns),
	};
	slot->issued++;
}

/* Events are slow to read, so a queue that floods them is left to the watchdog. */
static void npu_slot_update_mask(struct npu_slot *slot)
{
	bool masked = slot->queue->flooding;

	if (masked != slot->masked)
		writel(masked ? 0 : NPU_IRQ_USED, slot->regs + NPU_REG_IRQ_ENABLE);
	slot->masked = masked;
}

static void npu_slot_issue(struct npu_slot *slot)
{
	struct npu_queue *queue = slot->queue;

	if (queue->issued == queue->ready || slot->ndev->draining)
		return;
	npu_slot_update_mask(slot);
	while (queue->issued != queue->ready)
		npu_slot_write_call(slot, *npu_queue_job(queue, ++queue->issued));

	writel(slot->issued % NPU_RING_CALLS * sizeof(struct npu_desc_call),
	       slot->regs + NPU_REG_CQ_TAIL);
	writel(1, slot->regs + NPU_REG_DOORBELL);
	npu_watchdog_arm(slot->ndev);
}

/*
 * A queue keeps its slot until the jobs in the ring have ended, so one client's long jobs must
 * not get them all: a user may hold three quarters, and a file may borrow half. Whatever else it
 * holds, a user may always borrow one, as fences have to make progress.
 */
static bool npu_slot_user_is_sated(const struct npu_queue *queue)
{
	const struct npu_device *ndev = queue->ndev;
	unsigned int held = 0, borrowed = 0;

	for (unsigned int i = 0; i < ndev->slot_count; i++) {
		const struct npu_queue *holder = ndev->slots[i].queue;

		if (holder && holder->user == queue->user) {
			held++;
			borrowed += !holder->host_events;
		}
	}
	return borrowed && held >= ndev->slot_count * 3 / 4;
}

static bool npu_slot_file_is_sated(const struct npu_queue *queue)
{
	return !queue->host_events &&
	       queue->file->borrowed_slots >= max(queue->ndev->slot_count / 2, 1U);
}

void npu_slot_serve_waiters(struct npu_device *ndev)
{
	struct npu_queue *queue, *next;
	/* A long line is mostly one user's. */
	struct npu_user *sated = NULL;

	lockdep_assert_held(&ndev->lock);

	list_for_each_entry_safe(queue, next, &ndev->slot_waiters, waiter_link) {
		struct npu_slot *slot = list_first_entry_or_null(&ndev->free_slots, struct npu_slot,
								 link);

		if (!slot || ndev->state != NPU_RUNNING || ndev->draining)
			return;
		if (queue->user == sated || npu_slot_file_is_sated(queue))
			continue;
		if (npu_slot_user_is_sated(queue)) {
			sated = queue->user;
			continue;
		}

		/* Such a queue's jobs do not clear the events that the last user left. */
		if (queue->host_events && slot->issued && npu_slot_reset(slot)) {
			npu_device_reset(ndev);
			return;
		}

		list_del_init(&queue->waiter_link);
		list_del(&slot->link);
		slot->queue = queue;
		queue->file->borrowed_slots += !queue->host_events;
		WRITE_ONCE(queue->slot, slot);
		npu_slot_issue(slot);
		if (queue->host_events)
			wake_up_all(&queue->changed);
	}
}

static void npu_slot_release(struct npu_slot *slot)
{
	slot->queue->file->borrowed_slots -= !slot->queue->host_events;
	WRITE_ONCE(slot->queue->slot, NULL);
	slot->queue = NULL;
	list_add(&slot->link, &slot->ndev->free_slots);
}

/**
 * npu_slot_schedule() - Act on a change in the work that a live queue has
 * @queue: The queue.
 *
 * Sends its ready jobs to the device, or puts it in line for a slot. While others
 * are in line, a queue gets no more jobs into its slot, and so has to give it up.
 */
void npu_slot_schedule(struct npu_queue *queue)
{
	struct npu_device *ndev = queue->ndev;
	struct npu_slot *slot = queue->slot;

	lockdep_assert_held(&ndev->lock);

	if (slot && (queue->host_events || list_empty(&ndev->slot_waiters)))
		npu_slot_issue(slot);
	if (slot && (queue->host_events || npu_slot_is_busy(slot)))
		return;

	if (slot)
		npu_slot_release(slot);
	if ((queue->host_events || queue->issued != queue->ready) &&
	    list_empty(&queue->waiter_link))
		list_add_tail(&queue->waiter_link, &ndev->slot_waiters);
	npu_slot_serve_waiters(ndev);
}

/* A user's own mistakes earn no dump, or anyone could keep a real one out. */
static bool npu_slot_is_to_blame(const struct drm_npu_result *cause)
{
	if (cause->error == NPU_ERR_DMA_FAULT)
		return !(cause->detail & (NPU_FAULT_UNMAPPED | NPU_FAULT_READ_ONLY));
	return cause->status == DRM_NPU_STATUS_HUNG || cause->error == NPU_ERR_INTERNAL;
}

/* Returns false if the slot may still be running. */
static bool npu_slot_stop(struct npu_slot *slot)
{
	struct npu_queue *queue = slot->queue;
	bool dumping = false, stopped;

	if (npu_slot_is_to_blame(&queue->cause)) {
		drm_notice(&slot->ndev->drm, "hardware queue %u failed a job of %s[%d]\n",
			   npu_slot_index(slot), queue->comm, queue->pid);
		dumping = npu_dump_begin(queue);
	}
	stopped = !npu_slot_reset(slot);
	if (dumping || (!stopped && npu_dump_begin(queue)))
		npu_dump_commit(&slot->ndev->dump, stopped ? 0 : NPU_COREDUMP_IGNORED_RESET);
	return stopped;
}

/**
 * npu_slot_evict() - Take a dead queue's work off the device
 * @queue: The queue. On return it neither holds a slot nor waits for one.
 */
void npu_slot_evict(struct npu_queue *queue)
{
	struct npu_device *ndev = queue->ndev;
	struct npu_slot *slot = queue->slot;
	bool stopped;

	lockdep_assert_held(&ndev->lock);

	list_del_init(&queue->waiter_link);
	if (!slot)
		return;

	stopped = ndev->state != NPU_RUNNING || npu_slot_stop(slot);
	npu_slot_release(slot);
	if (!stopped)
		npu_device_reset(ndev);
	npu_slot_serve_waiters(ndev);
}

/* Returns how many groups there were. */
static unsigned int npu_slot_collect_events(struct npu_slot *slot)
{
	unsigned int groups;

	/* A job can raise events as fast as they are read, but one round finds all the old ones. */
	for (groups = 0; groups < NPU_EVENT_COUNT / NPU_EVENT_GROUP_SIZE; groups++) {
		u32 raised = readl(slot->regs + NPU_REG_EVENT_RAISED);
		u32 first = NPU_EVENT_GROUP_FIRST(raised), bits = raised & NPU_EVENT_GROUP_BITS;

		if (!bits || first % NPU_EVENT_GROUP_SIZE)
			break;
		for (; bits; bits &= bits - 1)
			npu_event_raise(slot->queue, first + __ffs(bits));
	}
	return groups;
}

static struct drm_npu_result npu_slot_read_result(const struct npu_result *from)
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

/* The watchdog has already charged what it reckoned. */
static void npu_slot_charge(struct npu_slot *slot, const struct drm_npu_result *result)
{
	struct npu_file *file = slot->queue->file;

	file->busy_ns += max(result->busy_ns, slot->job_ns) - slot->job_ns;
	file->cycles += result->cycles;
	npu_slot_watch_next_job(slot);
}

static const struct npu_result *npu_slot_result(const struct npu_slot *slot, u64 call)
{
	return &slot->memory->results[call % NPU_MAX_PENDING_JOBS];
}

/**
 * struct npu_harvest - The results that a slot has ready
 * @end: The call after the last of them.
 * @raised: Some of their jobs raised events.
 * @garbled: The next result has been written too, with a wrong number.
 */
struct npu_harvest {
	u64 end;
	bool raised;
	bool garbled;
};

static struct npu_harvest npu_slot_survey(const struct npu_slot *slot)
{
	struct npu_harvest harvest = { .end = slot->reaped };

	for (; harvest.end != slot->issued; harvest.end++) {
		const struct npu_result *result = npu_slot_result(slot, harvest.end);
		u64 seqno = le64_to_cpu(READ_ONCE(result->seqno));

		if (seqno != harvest.end + 1) {
			harvest.garbled = seqno;
			break;
		}
		/* The device writes the number last. */
		dma_rmb();
		harvest.raised |= le16_to_cpu(result->flags) & NPU_RESULT_RAISED;
	}
	return harvest;
}

/* Returns false if a job has failed, and so killed the queue. */
static bool npu_slot_reap(struct npu_slot *slot, u64 end)
{
	for (; slot->reaped != end; slot->reaped++) {
		struct drm_npu_result result =
			npu_slot_read_result(npu_slot_result(slot, slot->reaped));

		npu_slot_charge(slot, &result);
		if (result.status == DRM_NPU_STATUS_FAULT) {
			npu_queue_kill_with(slot->queue, &result);
			return false;
		}
		npu_queue_complete(slot->queue, &result);
	}
	return true;
}

/**
 * npu_slot_service() - Acknowledge a slot's interrupt, and take its events and results
 * @slot: The slot, which need have none.
 */
void npu_slot_service(struct npu_slot *slot)
{
	u32 status = readl(slot->regs + NPU_REG_IRQ_STATUS);
	struct npu_queue *queue = slot->queue;
	struct npu_harvest harvest;

	lockdep_assert_held(&slot->ndev->lock);

	/* Nothing answered, which is no fault of this slot's job. */
	if (status == U32_MAX) {
		npu_device_reset(slot->ndev);
		return;
	}
	writel(status, slot->regs + NPU_REG_IRQ_STATUS);
	if (!queue)
		return;

	/* A result can overtake the interrupt for its job's events. */
	harvest = npu_slot_survey(slot);
	queue->flooding = (status & NPU_IRQ_EVENT || harvest.raised) &&
			  npu_slot_collect_events(slot) > NPU_EVENT_FLOOD;
	if (!npu_slot_reap(slot, harvest.end))
		return;

	/* An error that no result explains is the device's own. */
	if (harvest.garbled || status & NPU_IRQ_ERROR) {
		npu_queue_kill(queue, DRM_NPU_STATUS_HUNG);
		return;
	}
	npu_slot_update_mask(slot);
	npu_queue_notify(queue);
	npu_slot_schedule(queue);
}
