// SPDX-License-Identifier: GPL-2.0-only

#include <linux/dma-mapping.h>
#include <linux/mm.h>
#include <linux/pagemap.h>

#include <drm/drm_device.h>
#include <drm/drm_gem_shmem_helper.h>
#include <drm/drm_print.h>
#include <drm/npu_accel.h>

#include "npu_gem.h"

/**
 * struct npu_gem - A buffer
 * @base: The shmem helper's object, which frees this, and so comes first.
 * @map_lock: Protects @sgt and @map_count.
 * @sgt: Its bus addresses. The DMA API allows a page only one mapping.
 * @map_count: Its bindings. Without any it is neither pinned nor mapped, so
 *	removing the device has only to empty the address spaces.
 */
struct npu_gem {
	struct drm_gem_shmem_object base;
	struct mutex map_lock; /* see above */
	struct sg_table *sgt;
	unsigned long map_count;
};

static struct npu_gem *to_npu_gem(struct drm_gem_object *obj)
{
	return container_of(obj, struct npu_gem, base.base);
}

struct drm_gem_object *npu_gem_create_object(struct drm_device *drm, size_t size)
{
	struct npu_gem *gem = kzalloc(sizeof(*gem), GFP_KERNEL_ACCOUNT);

	if (!gem)
		return ERR_PTR(-ENOMEM);

	mutex_init(&gem->map_lock);
	/* The device's writes set no dirty bit, and must survive swapping once unpinned. */
	gem->base.pages_mark_dirty_on_put = true;
	return &gem->base.base;
}

/* Userspace and the device work on the same bytes, with no moment at which to synchronise. */
static bool npu_gem_is_coherent(struct drm_device *drm, struct sg_table *sgt)
{
	struct scatterlist *segment;
	unsigned int i;

	/* DMA debugging makes every mapping through an IOMMU ask for it. */
	if (IS_ENABLED(CONFIG_DMA_API_DEBUG) && device_iommu_mapped(drm->dev))
		return true;

	for_each_sgtable_dma_sg(sgt, segment, i) {
		if (dma_need_sync(drm->dev, sg_dma_address(segment))) {
			drm_err_once(drm, "cannot use memory that is bounced, or not coherent\n");
			return false;
		}
	}
	return true;
}

static void npu_gem_unpin(struct npu_gem *gem)
{
	sg_free_table(gem->sgt);
	kfree(gem->sgt);
	drm_gem_shmem_unpin(&gem->base);
}

static int npu_gem_map_pages(struct npu_gem *gem)
{
	struct drm_device *drm = gem->base.base.dev;
	int ret = drm_gem_shmem_pin(&gem->base);

	if (ret)
		return ret;

	gem->sgt = drm_gem_shmem_get_sg_table(&gem->base);
	if (IS_ERR(gem->sgt)) {
		drm_gem_shmem_unpin(&gem->base);
		return PTR_ERR(gem->sgt);
	}

	ret = dma_map_sgtable(drm->dev, gem->sgt, DMA_BIDIRECTIONAL, 0);
	if (!ret && !npu_gem_is_coherent(drm, gem->sgt)) {
		dma_unmap_sgtable(drm->dev, gem->sgt, DMA_BIDIRECTIONAL, DMA_ATTR_SKIP_CPU_SYNC);
		ret = -EOPNOTSUPP;
	}
	if (ret)
		npu_gem_unpin(gem);
	return ret;
}

/**
 * npu_gem_map() - Let the device reach a buffer, until npu_gem_unmap()
 * @obj: The buffer.
 *
 * Return: Its bus addresses, or an error pointer.
 */
struct sg_table *npu_gem_map(struct drm_gem_object *obj)
{
	struct npu_gem *gem = to_npu_gem(obj);
	int ret;

	if (obj->import_attach)
		return npu_gem_is_coherent(obj->dev, gem->base.sgt) ? gem->base.sgt :
								      ERR_PTR(-EOPNOTSUPP);

	guard(mutex)(&gem->map_lock);
	ret = gem->map_count ? 0 : npu_gem_map_pages(gem);
	if (ret)
		return ERR_PTR(ret);
	gem->map_count++;
	return gem->sgt;
}

void npu_gem_unmap(struct drm_gem_object *obj)
{
	struct npu_gem *gem = to_npu_gem(obj);

	guard(mutex)(&gem->map_lock);
	if (obj->import_attach || --gem->map_count)
		return;

	dma_unmap_sgtable(obj->dev->dev, gem->sgt, DMA_BIDIRECTIONAL, 0);
	npu_gem_unpin(gem);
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

	if (dma_addressing_limited(drm->dev))
		mapping_set_gfp_mask(shmem->base.filp->f_mapping, GFP_USER | __GFP_DMA32);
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
