// SPDX-License-Identifier: GPL-2.0-only

#include <linux/module.h>
#include <linux/slab.h>

#include <npu/desc.h>

#include "npu_compat.h"
#include "npu_device.h"
#include "npu_job.h"
#include "npu_queue.h"
#include "npu_vm.h"

static const char *npu_job_fence_name(struct dma_fence *fence)
{
	return KBUILD_MODNAME;
}

static void npu_job_fence_release(struct dma_fence *fence)
{
	struct npu_job *job = container_of(fence, struct npu_job, fence);
	bool published = job->published;

	kfree_rcu(job, fence.rcu);
	if (published)
		module_put(THIS_MODULE);
}

static const struct dma_fence_ops npu_job_fence_ops = {
#ifndef NPU_HAVE_FENCE_INIT64
	.use_64bit_seqno = true,
#endif
	.get_driver_name = npu_job_fence_name,
	.get_timeline_name = npu_job_fence_name,
	.release = npu_job_fence_release,
};

/* Finding a slot is left to the queue, so that this neither waits nor allocates. */
static struct dma_fence *npu_job_run(struct drm_sched_job *base)
{
	struct npu_job *job = container_of(base, struct npu_job, base);

	guard(npu_device)(job->queue->ndev);
	npu_queue_make_ready(job->queue, job->fence.seqno);
	return dma_fence_get(&job->fence);
}

static void npu_job_free(struct drm_sched_job *base)
{
	struct npu_job *job = container_of(base, struct npu_job, base);

	drm_sched_job_cleanup(base);
	npu_queue_put(job->queue);
	dma_fence_put(&job->fence);
}

/* The scheduler has no timeout: a job's running time is not the time since it was sent. */
const struct drm_sched_backend_ops npu_job_sched_ops = {
	.run_job = npu_job_run,
	.free_job = npu_job_free,
};

/**
 * npu_job_create() - Check a job, and allocate everything that it will need
 * @queue: Its queue.
 * @file: The file that names its address space.
 * @args: The job.
 *
 * Return: A job for npu_job_accept() or npu_job_discard(), or an error pointer.
 */
struct npu_job *npu_job_create(struct npu_queue *queue, struct drm_file *file,
			       const struct drm_npu_job *args)
{
	struct npu_vm *vm __free(npu_vm) = npu_vm_lookup(file, args->vm);
	struct npu_job *job __free(kfree) = kzalloc(sizeof(*job), GFP_KERNEL_ACCOUNT);

	if (args->flags || args->pad ||
	    !npu_vm_range_is_valid(args->address, args->size, NPU_DESC_UNIT))
		return ERR_PTR(-EINVAL);
	if (!vm)
		return ERR_PTR(-ENOENT);
	if (!job)
		return ERR_PTR(-ENOMEM);

	if (!queue->host_events) {
		int ret = npu_sched_job_init(&job->base, &queue->entity, file);

		if (ret)
			return ERR_PTR(ret);
	}
	job->queue = queue;
	job->vm = no_free_ptr(vm);
	job->address = args->address;
	job->size = args->size;
	return no_free_ptr(job);
}

void npu_job_discard(struct npu_job *job)
{
	if (!job->queue->host_events)
		drm_sched_job_cleanup(&job->base);
	npu_vm_put(job->vm);
	kfree(job);
}

/* From here the queue holds the job, and is bound to retire it. */
void npu_job_accept(struct npu_job *job, u64 seqno)
{
	lockdep_assert_held(&job->queue->ndev->lock);

	spin_lock_init(&job->fence_lock);
	dma_fence_init64(&job->fence, &npu_job_fence_ops, &job->fence_lock,
			 job->queue->fence_context, seqno);
	*npu_queue_job(job->queue, seqno) = job;
}

struct dma_fence *npu_job_publish(struct npu_job *job)
{
	if (!job->published)
		__module_get(THIS_MODULE);
	job->published = true;
	return &job->fence;
}

void npu_job_push(struct npu_job *job)
{
	lockdep_assert_held(&job->queue->submit_lock);

	/* For npu_job_free(). */
	kref_get(&job->queue->ref);
	dma_fence_get(&job->fence);

	drm_sched_job_arm(&job->base);
	drm_sched_entity_push_job(&job->base);
}

static int npu_job_errno(const struct drm_npu_result *result)
{
	if (result->status == DRM_NPU_STATUS_CANCELLED || result->status == DRM_NPU_STATUS_RESET)
		return -ECANCELED;
	return result->error == NPU_ERR_TIMEOUT ? -ETIMEDOUT : -EIO;
}

void npu_job_retire(struct npu_job *job, const struct drm_npu_result *result)
{
	lockdep_assert_held(&job->queue->ndev->lock);

	if (result->status != DRM_NPU_STATUS_OK)
		dma_fence_set_error(&job->fence, npu_job_errno(result));
	dma_fence_signal(&job->fence);
	npu_vm_put(job->vm);
	dma_fence_put(&job->fence);
}
