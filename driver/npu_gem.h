/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NPU_GEM_H
#define NPU_GEM_H

#include <linux/dma-direction.h>
#include <linux/scatterlist.h>

struct drm_device;
struct drm_file;
struct drm_gem_object;

/**
 * struct npu_gem_view - Part of a buffer, pinned and mapped for the device
 * @obj: The buffer, with a reference.
 * @sgt: Bus addresses: @own, or an imported buffer's whole table.
 * @offset: Where in @sgt the part starts.
 * @direction: How @own is mapped.
 * @own: The table of a buffer that is not imported.
 */
struct npu_gem_view {
	struct drm_gem_object *obj;
	struct sg_table *sgt;
	u64 offset;
	enum dma_data_direction direction;
	struct sg_table own;
};

int npu_gem_view_init(struct npu_gem_view *view, struct drm_file *file, u32 handle, u64 offset,
		      u64 size, bool read_only);
void npu_gem_view_fini(struct npu_gem_view *view);

int npu_ioctl_bo_create(struct drm_device *drm, void *data, struct drm_file *file);
int npu_ioctl_bo_mmap_offset(struct drm_device *drm, void *data, struct drm_file *file);

#endif /* NPU_GEM_H */
