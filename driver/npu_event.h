/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NPU_EVENT_H
#define NPU_EVENT_H

#include <linux/types.h>

struct drm_device;
struct drm_file;
struct npu_queue;

void npu_event_raise(struct npu_queue *queue, u16 event);

int npu_ioctl_event_signal(struct drm_device *drm, void *data, struct drm_file *file);
int npu_ioctl_event_reset(struct drm_device *drm, void *data, struct drm_file *file);
int npu_ioctl_event_wait(struct drm_device *drm, void *data, struct drm_file *file);

#endif /* NPU_EVENT_H */
