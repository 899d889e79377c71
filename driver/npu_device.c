// SPDX-License-Identifier: GPL-2.0-only

#include <linux/dma-mapping.h>
#include <linux/iopoll.h>
#include <linux/pci.h>

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "npu_device.h"
#include "npu_irq.h"
#include "npu_queue.h"
#include "npu_slot.h"

static struct pci_dev *npu_device_pci(struct npu_device *ndev)
{
	return to_pci_dev(ndev->drm.dev);
}

/* The queues that hold a slot lose their work, or their events. The rest lose nothing. */
static void npu_device_stop(struct npu_device *ndev)
{
	lockdep_assert_held(&ndev->lock);

	/* Before any fence says that the memory is free. */
	pci_clear_master(npu_device_pci(ndev));
	ndev->state = NPU_STOPPED;
	for (unsigned int i = 0; i < ndev->slot_count; i++)
		if (ndev->slots[i].queue)
			npu_queue_kill(ndev->slots[i].queue, DRM_NPU_STATUS_RESET);
}

static int npu_device_reset_slots(struct npu_device *ndev)
{
	for (unsigned int i = 0; i < ndev->slot_count; i++) {
		int ret = npu_slot_reset(&ndev->slots[i]);

		if (ret)
			return ret;
	}
	return 0;
}

static int npu_device_start(struct npu_device *ndev)
{
	int ret = npu_device_reset_slots(ndev);

	if (ret)
		return ret;

	pci_set_master(npu_device_pci(ndev));
	ndev->state = NPU_RUNNING;
	npu_slot_serve_waiters(ndev);
	return 0;
}

static void npu_device_give_up(struct npu_device *ndev)
{
	struct npu_queue *queue;

	ndev->state = NPU_GONE;
	list_for_each_entry(queue, &ndev->queues, link)
		npu_queue_kill(queue, DRM_NPU_STATUS_RESET);
}

/* Stops a device that is believed to work, without the delay of a function-level reset. */
static void npu_device_quiesce(struct npu_device *ndev)
{
	if (ndev->state != NPU_RUNNING)
		return;
	if (npu_device_reset_slots(ndev) && pci_device_is_present(npu_device_pci(ndev)))
		drm_warn(&ndev->drm, "a hardware queue did not stop\n");
	npu_device_stop(ndev);
}

/**
 * npu_device_reset() - Recover from a device that ignores its driver
 * @ndev: The device, with its lock held.
 *
 * Kills every queue that holds a slot. On return no old job can reach memory.
 */
void npu_device_reset(struct npu_device *ndev)
{
	struct pci_dev *pdev = npu_device_pci(ndev);
	int ret;

	lockdep_assert_held(&ndev->lock);

	drm_notice(&ndev->drm, "resetting the device\n");
	pci_clear_master(pdev);
	pci_save_state(pdev);
	/* pci_reset_function() would take the device's lock, which is held around remove. */
	ret = pcie_flr(pdev);
	pci_restore_state(pdev);

	npu_device_stop(ndev);
	if (!ret)
		ret = npu_device_start(ndev);
	if (ret) {
		drm_err(&ndev->drm, "the device did not recover: %pe\n", ERR_PTR(ret));
		npu_device_give_up(ndev);
	}
}

/**
 * npu_device_flush_tlb() - Make the device forget every translation
 * @ndev: The device.
 *
 * On return, pages that had left the page tables are out of its reach.
 */
void npu_device_flush_tlb(struct npu_device *ndev)
{
	u32 busy;

	guard(npu_device)(ndev);
	if (ndev->state != NPU_RUNNING)
		return;

	writel(1, ndev->regs + NPU_REG_TLB_FLUSH);
	if (readl_poll_timeout(ndev->regs + NPU_REG_TLB_FLUSH, busy, !busy, NPU_HANDSHAKE_POLL_US,
			       NPU_HANDSHAKE_TIMEOUT_US))
		npu_device_reset(ndev);
}

void npu_device_suspend(struct npu_device *ndev)
{
	scoped_guard(npu_device, ndev)
		npu_device_quiesce(ndev);
	cancel_delayed_work_sync(&ndev->watchdog);
}

int npu_device_resume(struct npu_device *ndev)
{
	int ret;

	guard(npu_device)(ndev);
	if (ndev->state == NPU_GONE)
		return 0;

	ret = npu_device_start(ndev);
	if (ret)
		npu_device_give_up(ndev);
	return ret;
}

/**
 * npu_device_retire() - Stop the device for good, and kill every queue
 * @ndev: The device.
 */
void npu_device_retire(struct npu_device *ndev)
{
	scoped_guard(npu_device, ndev) {
		npu_device_quiesce(ndev);
		npu_device_give_up(ndev);
	}
	cancel_delayed_work_sync(&ndev->watchdog);
}

static void npu_device_retire_action(void *ndev)
{
	npu_device_retire(ndev);
}

static void npu_device_destroy_wq(struct drm_device *drm, void *wq)
{
	destroy_workqueue(wq);
}

static int npu_device_init_software(struct npu_device *ndev)
{
	int ret;

	INIT_LIST_HEAD(&ndev->queues);
	INIT_LIST_HEAD(&ndev->free_slots);
	INIT_LIST_HEAD(&ndev->slot_waiters);
	INIT_LIST_HEAD(&ndev->vms);

	ret = drmm_mutex_init(&ndev->drm, &ndev->lock);
	if (ret)
		return ret;
	ret = drmm_mutex_init(&ndev->drm, &ndev->vms_lock);
	if (ret)
		return ret;

	ndev->sched_wq = alloc_ordered_workqueue("npu-sched", WQ_MEM_RECLAIM);
	if (!ndev->sched_wq)
		return -ENOMEM;
	return drmm_add_action_or_reset(&ndev->drm, npu_device_destroy_wq, ndev->sched_wq);
}

static int npu_device_identify(struct npu_device *ndev)
{
	resource_size_t size = pci_resource_len(npu_device_pci(ndev), 0);
	struct device *dev = ndev->drm.dev;
	u32 queues, dma_bits;

	if (size < NPU_QUEUE_STRIDE)
		return dev_err_probe(dev, -EIO, "BAR0 is too small for a queue\n");

	ndev->version = readl(ndev->regs + NPU_REG_VERSION);
	ndev->caps = readl(ndev->regs + NPU_REG_CAPS);
	if (NPU_VERSION_MAJOR(ndev->version) != NPU_VERSION_MAJOR(NPU_VERSION_CURRENT))
		return dev_err_probe(dev, -EOPNOTSUPP, "unknown version %#x\n", ndev->version);
	if (!(ndev->caps & NPU_CAP_MMU))
		return dev_err_probe(dev, -EOPNOTSUPP, "no MMU, so jobs could reach any memory\n");
	if (size < NPU_BAR0_SIZE)
		return dev_err_probe(dev, -EIO, "BAR0 is too small for the global block\n");

	queues = readl(ndev->regs + NPU_REG_QUEUE_COUNT);
	dma_bits = readl(ndev->regs + NPU_REG_DMA_BITS);
	if (!queues || queues > NPU_MAX_QUEUES || dma_bits < 32 || dma_bits > 64)
		return dev_err_probe(dev, -EIO, "reports %u queues and %u address bits\n", queues,
				     dma_bits);

	ndev->slot_count = queues;
	ndev->dpu_words = readl(ndev->regs + NPU_REG_DPU_WORDS);
	dma_set_max_seg_size(dev, UINT_MAX);
	return dma_set_mask_and_coherent(dev, DMA_BIT_MASK(dma_bits));
}

int npu_device_init(struct npu_device *ndev)
{
	struct pci_dev *pdev = npu_device_pci(ndev);
	int ret;

	ret = npu_device_init_software(ndev);
	if (ret)
		return ret;

	ret = pcim_enable_device(pdev);
	if (ret)
		return ret;
	ndev->regs = pcim_iomap_region(pdev, 0, KBUILD_MODNAME);
	if (IS_ERR(ndev->regs))
		return PTR_ERR(ndev->regs);

	ret = npu_device_identify(ndev);
	if (ret)
		return ret;
	ret = npu_slot_init_all(ndev);
	if (ret)
		return ret;
	ret = npu_irq_init(ndev);
	if (ret)
		return ret;

	ret = npu_device_resume(ndev);
	if (ret)
		return dev_err_probe(&pdev->dev, ret, "a hardware queue does not reset\n");
	return devm_add_action_or_reset(&pdev->dev, npu_device_retire_action, ndev);
}
