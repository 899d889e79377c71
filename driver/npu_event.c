// SPDX-License-Identifier: GPL-2.0-only

#include <linux/io.h>
#include <linux/nospec.h>
#include <linux/slab.h>

#include "npu_device.h"
#include "npu_drv.h"
#include "npu_event.h"
#include "npu_hwq.h"
#include "npu_queue.h"

#define NPU_EVENT_ANY NPU_EVENT_COUNT
/* How many groups are read with interrupts off. */
#define NPU_EVENT_GROUPS_AT_ONCE 16

static void npu_event_raise(struct npu_queue *queue, u16 event)
{
	lockdep_assert_held(&queue->ndev->lock);

	if (!test_and_set_bit(event, queue->raised))
		WRITE_ONCE(queue->raised_count, queue->raised_count + 1);
	queue->needs_notify = true;
}

/* A device that has stopped answering gives all ones, which is no group. */
static bool npu_event_is_group(u32 group)
{
	return group & NPU_EVENT_GROUP_BITS &&
	       IS_ALIGNED(NPU_EVENT_GROUP_FIRST(group), NPU_EVENT_GROUP_SIZE);
}

/**
 * npu_event_collect() - Move raised events from the device to the queue
 * @hwq: A hardware queue with a holder. This may drop the device's lock, and sleep.
 * @most: How many groups to read at most, as a job can raise events as fast as they are
 *	read. The device returns groups round-robin, so NPU_EVENT_GROUPS reads see every
 *	event that was raised before the first.
 *
 * Return: The number of groups read, or -ESTALE if the holder has lost it meanwhile.
 */
int npu_event_collect(struct npu_hwq *hwq, int most)
{
	unsigned int epoch = hwq->epoch;
	int groups = 0;

	while (groups < most) {
		u32 group = readl(hwq->regs + NPU_REG_EVENT_RAISED);

		if (!npu_event_is_group(group))
			break;
		for (u32 bits = group & NPU_EVENT_GROUP_BITS; bits; bits &= bits - 1)
			npu_event_raise(hwq->queue, NPU_EVENT_GROUP_FIRST(group) + __ffs(bits));

		if (++groups % NPU_EVENT_GROUPS_AT_ONCE == 0)
			npu_device_yield_lock(hwq->ndev);
		if (hwq->epoch != epoch)
			return -ESTALE;
	}
	return groups;
}

/* Returns NULL if memory ran out, or the device has stopped answering. */
static u16 *npu_event_take_flags(struct npu_hwq *hwq)
{
	u16 *flags __free(kfree) = kcalloc(NPU_EVENT_GROUPS, sizeof(*flags), GFP_KERNEL);

	for (unsigned int i = 0; flags && i < NPU_EVENT_GROUPS; i++) {
		u32 group = readl(hwq->regs + NPU_REG_EVENT_TAKE);

		if (!npu_event_is_group(group))
			break;
		flags[NPU_EVENT_GROUP_FIRST(group) / NPU_EVENT_GROUP_SIZE] = group;
	}
	return npu_hwq_answers(hwq) ? no_free_ptr(flags) : NULL;
}

/**
 * npu_event_save() - Keep a hardware queue's event flags, if its holder needs them
 * @hwq: A hardware queue of a device that has just been stopped.
 *
 * A holder whose flags cannot be kept is killed.
 */
void npu_event_save(struct npu_hwq *hwq)
{
	lockdep_assert_held(&hwq->ndev->state_lock);

	scoped_guard(npu_device, hwq->ndev)
		if (!npu_hwq_has_events(hwq))
			return;
	hwq->saved_events = npu_event_take_flags(hwq);

	guard(npu_device)(hwq->ndev);
	if (!hwq->saved_events && hwq->queue)
		npu_queue_kill(hwq->queue, DRM_NPU_STATUS_RESET);
}

void npu_event_restore(struct npu_hwq *hwq)
{
	u16 *flags __free(kfree) = hwq->saved_events;

	lockdep_assert_held(&hwq->ndev->state_lock);

	if (!flags)
		return;
	hwq->saved_events = NULL;
	for (unsigned int event = 0; event < NPU_EVENT_COUNT; event++)
		if (flags[event / NPU_EVENT_GROUP_SIZE] & BIT(event % NPU_EVENT_GROUP_SIZE))
			writel(event, hwq->regs + NPU_REG_EVENT_SIGNAL);

	guard(npu_device)(hwq->ndev);
	hwq->used = true;
}

static bool npu_event_is_raised(struct npu_queue *queue, u64 event)
{
	if (event == NPU_EVENT_ANY)
		return READ_ONCE(queue->raised_count);
	return test_bit(array_index_nospec(event, NPU_EVENT_COUNT), queue->raised);
}

/* Clears a raised event, or with NPU_EVENT_ANY the lowest. Returns it, or -1 if none. */
static int npu_event_take(struct npu_queue *queue, u32 event)
{
	lockdep_assert_held(&queue->ndev->lock);

	if (!npu_event_is_raised(queue, event))
		return -1;
	if (event == NPU_EVENT_ANY)
		event = find_first_bit(queue->raised, NPU_EVENT_COUNT);
	clear_bit(array_index_nospec(event, NPU_EVENT_COUNT), queue->raised);
	WRITE_ONCE(queue->raised_count, queue->raised_count - 1);
	return event;
}

static int npu_event_check(struct drm_device *drm, u32 event)
{
	if (event >= NPU_EVENT_COUNT)
		return npu_refuse(drm, -EINVAL, "event %u is not below %u", event, NPU_EVENT_COUNT);
	return 0;
}

/* Writes an event to a register, once the queue's flags are on a running device. */
static int npu_event_write(struct npu_queue *queue, unsigned int reg, u32 event)
{
	for (;;) {
		int ret;

		scoped_guard(npu_device, queue->ndev) {
			if (npu_queue_is_dead(queue))
				return -ECANCELED;
			if (npu_queue_events_are_ready(queue)) {
				writel(event, queue->hwq->regs + reg);
				queue->hwq->used = true;
				return 0;
			}
		}
		ret = npu_queue_wait_for_events(queue);
		if (ret)
			return ret;
	}
}

int npu_ioctl_event_signal(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_npu_event_signal *args = data;
	struct npu_queue *queue __free(npu_queue) = npu_queue_lookup(file, args->queue);
	int ret;

	if (args->flags || args->pad)
		return npu_refuse_flags(drm);
	if (npu_event_check(drm, args->event))
		return -EINVAL;
	if (!queue)
		return -ENOENT;
	if (!queue->host_events)
		return npu_refuse(drm, -EPERM, "queue %u takes no host events", args->queue);

	ret = npu_event_write(queue, NPU_REG_EVENT_SIGNAL, args->event);
	return ret == -ECANCELED ? npu_queue_refuse_dead(queue) : ret;
}

int npu_ioctl_event_reset(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_npu_event_reset *args = data;
	struct npu_queue *queue __free(npu_queue) = npu_queue_lookup(file, args->queue);

	if (args->flags || args->pad)
		return npu_refuse_flags(drm);
	if (npu_event_check(drm, args->event))
		return -EINVAL;
	if (!queue)
		return -ENOENT;

	/* A dead queue has no flags left to clear, but may still have raised events. */
	if (queue->host_events &&
	    npu_event_write(queue, NPU_REG_EVENT_CLEAR, args->event) == -ERESTARTSYS)
		return -ERESTARTSYS;

	guard(npu_device)(queue->ndev);
	npu_event_take(queue, args->event);
	return 0;
}

/* Returns the event, or an error. -EAGAIN means that another thread took it first. */
static int npu_event_wait_once(struct npu_queue *queue, u32 wanted, s64 deadline_ns)
{
	int ret = npu_queue_wait(queue, npu_event_is_raised, wanted, deadline_ns);

	if (ret)
		return ret;

	guard(npu_device)(queue->ndev);
	ret = npu_event_take(queue, wanted);
	if (ret < 0)
		return npu_queue_is_dead(queue) ? npu_queue_refuse_dead(queue) : -EAGAIN;
	return ret;
}

int npu_ioctl_event_wait(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_npu_event_wait *args = data;
	struct npu_queue *queue __free(npu_queue) = npu_queue_lookup(file, args->queue);
	bool any = args->flags & DRM_NPU_EVENT_WAIT_ANY;
	int ret;

	if (args->flags & ~DRM_NPU_EVENT_WAIT_ANY || args->pad)
		return npu_refuse_flags(drm);
	if (!any && npu_event_check(drm, args->event))
		return -EINVAL;
	if (!queue)
		return -ENOENT;

	do
		ret = npu_event_wait_once(queue, any ? NPU_EVENT_ANY : args->event,
					  args->deadline_ns);
	while (ret == -EAGAIN);
	if (ret < 0)
		return ret;

	args->event = ret;
	return 0;
}
