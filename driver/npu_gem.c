// SPDX-License-Identifier: GPL-2.0-only

#include <linux/dma-mapping.h>
#include <linux/mm.h>

#include <drm/drm_device.h>
#include <drm/drm_gem_shmem_helper.h>
#include <drm/npu_accel.h>

#include "npu_gem.h"

/* A mapping for each binding lets an IOMMU enforce read-only too, and ends with the binding. */
static int npu_gem_view_map(struct npu_gem_view *view, u64 offset, u64 size)
{
	struct drm_gem_shmem_object *shmem = to_drm_gem_shmem_obj(view->obj);
	struct device *dev = view->obj->dev->dev;
	size_t max_segment = min_t(size_t, dma_max_mapping_size(dev), UINT_MAX);
	int ret;

	ret = drm_gem_shmem_pin(shmem);
	if (ret)
		return ret;

	ret = sg_alloc_table_from_pages_segment(&view->own, shmem->pages + (offset >> PAGE_SHIFT),
						size >> PAGE_SHIFT, 0, size, max_segment,
						GFP_KERNEL_ACCOUNT);
	if (ret)
		goto err_unpin;

	ret = dma_map_sgtable(dev, &view->own, view->direction, 0);
	if (ret)
		goto err_free_table;
	return 0;

err_free_table:
	sg_free_table(&view->own);
err_unpin:
	drm_gem_shmem_unpin(shmem);
	return ret;
}

int npu_gem_view_init(struct npu_gem_view *view, struct drm_file *file, u32 handle, u64 offset,
		      u64 size, bool read_only)
{
	struct drm_gem_object *obj = drm_gem_object_lookup(file, handle);
	int ret = 0;

	if (!obj)
		return -ENOENT;

	view->obj = obj;
	view->direction = read_only ? DMA_TO_DEVICE : DMA_BIDIRECTIONAL;
	if (!PAGE_ALIGNED(offset) || offset > obj->size || size > obj->size - offset) {
		ret = -EINVAL;
	} else if (obj->import_attach) {
		view->sgt = to_drm_gem_shmem_obj(obj)->sgt;
		view->offset = offset;
	} else {
		view->sgt = &view->own;
		view->offset = 0;
		ret = npu_gem_view_map(view, offset, size);
	}

	if (ret)
		drm_gem_object_put(obj);
	return ret;
}

void npu_gem_view_fini(struct npu_gem_view *view)
{
	if (view->sgt == &view->own) {
		dma_unmap_sgtable(view->obj->dev->dev, &view->own, view->direction, 0);
		sg_free_table(&view->own);
		drm_gem_shmem_unpin(to_drm_gem_shmem_obj(view->obj));
	}
	drm_gem_object_put(view->obj);
}

int npu_ioctl_bo_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_npu_bo_create *args = data;
	struct drm_gem_shmem_object *shmem;
	int ret;

	if (args->flags || !args->size)
		return -EINVAL;
	/* Any use pins all of it. This also keeps the rounding from overflowing. */
	if (args->size >> PAGE_SHIFT >= totalram_pages())
		return -ENOMEM;

	shmem = drm_gem_shmem_create(drm, args->size);
	if (IS_ERR(shmem))
		return PTR_ERR(shmem);

	/* The device's writes set no dirty bit, and must survive swapping once unpinned. */
	shmem->pages_mark_dirty_on_put = true;
	args->size = shmem->base.size;
	ret = drm_gem_handle_create(file, &shmem->base, &args->handle);
	drm_gem_object_put(&shmem->base);
	return ret;
}

int npu_ioctl_bo_mmap_offset(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_npu_bo_mmap_offset *args = data;

	if (args->flags)
		return -EINVAL;
	return drm_gem_dumb_map_offset(file, drm, args->handle, &args->offset);
}
