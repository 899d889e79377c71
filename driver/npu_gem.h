/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NPU_GEM_H
#define NPU_GEM_H

#include <linux/types.h>

struct dma_buf;
struct drm_device;
struct drm_file;
struct drm_gem_object;
struct sg_table;

struct drm_gem_object *npu_gem_create_object(struct drm_device *drm, size_t size);
struct drm_gem_object *npu_gem_import(struct drm_device *drm, struct dma_buf *dma_buf);

struct sg_table *npu_gem_map(struct drm_gem_object *obj);
void npu_gem_unmap(struct drm_gem_object *obj);
struct page *npu_gem_page(struct drm_gem_object *obj, u64 offset);

int npu_ioctl_bo_create(struct drm_device *drm, void *data, struct drm_file *file);
int npu_ioctl_bo_mmap_offset(struct drm_device *drm, void *data, struct drm_file *file);

#endif /* NPU_GEM_H */
