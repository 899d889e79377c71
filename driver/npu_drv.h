/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NPU_DRV_H
#define NPU_DRV_H

#include <linux/workqueue.h>
#include <linux/xarray.h>

#include <drm/drm_file.h>

/* How many address spaces a file may hold, and how many queues. */
#define NPU_FILE_IDS XA_LIMIT(1, 1024)

/**
 * struct npu_file - What an open file holds
 * @vms: Its address spaces, by id.
 * @queues: Its queues, by id.
 */
struct npu_file {
	struct xarray vms;
	struct xarray queues;
};

static inline struct npu_file *to_npu_file(struct drm_file *file)
{
	return file->driver_priv;
}

/* Frees address spaces and queues, whose last reference can go on the fence signalling path. */
extern struct workqueue_struct *npu_release_wq;

#endif /* NPU_DRV_H */
