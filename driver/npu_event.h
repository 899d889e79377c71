/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NPU_EVENT_H
#define NPU_EVENT_H

#include <npu/regs.h>

#define NPU_EVENT_GROUPS (NPU_EVENT_COUNT / NPU_EVENT_GROUP_SIZE)

struct drm_device;
struct drm_file;
struct npu_hwq;

int npu_event_collect(struct npu_hwq *hwq, int most);
void npu_event_save(struct npu_hwq *hwq);
void npu_event_restore(struct npu_hwq *hwq);

int npu_ioctl_event_signal(struct drm_device *drm, void *data, struct drm_file *file);
int npu_ioctl_event_reset(struct drm_device *drm, void *data, struct drm_file *file);
int npu_ioctl_event_wait(struct drm_device *drm, void *data, struct drm_file *file);

#endif /* NPU_EVENT_H */
