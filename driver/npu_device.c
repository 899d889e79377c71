// SPDX-License-Identifier: GPL-2.0-only
/* Finding out what a device is, setting it up, and flushing its TLB. */

#include <linux/dma-mapping.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/pci.h>

#include <drm/drm_managed.h>

#include "npu_device.h"
#include "npu_hwq.h"
#include "npu_irq.h"
#include "npu_lock.h"
#include "npu_reset.h"
#include "npu_watchdog.h"

static unsigned int reset_ms = 2000;
module_param(reset_ms, uint, 0644);
MODULE_PARM_DESC(reset_ms, "How long a queue's reset or halt, or a flush, may take (default 2000)");

/*
 * A working device answers as soon as the current slice ends, which is within about a
 * millisecond. This is at least 1, as the polling helpers take 0 to mean no limit.
 */
u32 npu_handshake_timeout_ms(void)
{
	return max(READ_ONCE(reset_ms), 1U);
}

/* A stopped device reaches no memory, and forgets its translations as it starts. */
static u32 npu_device_flush_status(struct npu_device *ndev)
{
	guard(npu_device)(ndev);
	return ndev->state == NPU_RUNNING ? readl(ndev->regs + NPU_REG_TLB_FLUSH) : 0;
}

/**
 * npu_device_flush_tlb() - Make the device forget every translation
 * @ndev: The device.
 *
 * On return, pages that had left the page tables are out of its reach.
 */
void npu_device_flush_tlb(struct npu_device *ndev)
{
	u32 status;

	guard(mutex)(&ndev->flush_lock);
	scoped_guard(npu_device, ndev) {
		if (ndev->state != NPU_RUNNING)
			return;
		writel(1, ndev->regs + NPU_REG_TLB_FLUSH);
	}
	read_poll_timeout(npu_device_flush_status, status, status != 1, NPU_HANDSHAKE_POLL_US,
			  (u64)npu_handshake_timeout_ms() * USEC_PER_MSEC, false, ndev);
	if (!status)
		return;

	guard(npu_device)(ndev);
	if (ndev->state == NPU_RUNNING)
		npu_device_fail(ndev);
}

static void npu_device_shutdown_action(void *ndev)
{
	npu_device_shutdown(ndev);
}

static void npu_device_destroy_wq(struct drm_device *drm, void *wq)
{
	destroy_workqueue(wq);
}

/* Fences depend on these workqueues, so they must run even when memory is short. */
static int npu_device_create_wq(struct npu_device *ndev, struct workqueue_struct **wq,
				const char *name)
{
	*wq = alloc_ordered_workqueue("npu-%s", WQ_MEM_RECLAIM, name);
	if (!*wq)
		return -ENOMEM;
	return drmm_add_action_or_reset(&ndev->drm, npu_device_destroy_wq, *wq);
}

static void npu_device_free_pci_state(void *state)
{
	kfree(state);
}

static int npu_device_init_software(struct npu_device *ndev)
{
	spin_lock_init(&ndev->lock);
	npu_mutex_init(&ndev->state_lock, NPU_LOCK_STATE);
	npu_mutex_init(&ndev->vms_lock, NPU_LOCK_VMS);
	npu_mutex_init(&ndev->flush_lock, NPU_LOCK_FLUSH);
	INIT_LIST_HEAD(&ndev->queues);
	INIT_LIST_HEAD(&ndev->waiters);
	INIT_LIST_HEAD(&ndev->vms);
	npu_device_init_recovery(ndev);
	npu_watchdog_init(ndev);
	npu_dump_init(&ndev->dump);

	return npu_device_create_wq(ndev, &ndev->sched_wq, "sched") ?:
		       npu_device_create_wq(ndev, &ndev->flood_wq, "flood");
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

	ndev->hwq_count = queues;
	ndev->dpu_words = readl(ndev->regs + NPU_REG_DPU_WORDS);
	dma_set_max_seg_size(dev, UINT_MAX);
	return dma_set_mask_and_coherent(dev, DMA_BIT_MASK(dma_bits));
}

/*
 * Config space may be unreadable by the time a reset is needed. The PCI core's own copy
 * will not do: each suspend overwrites it, with all ones if the link is down.
 */
static int npu_device_save_config(struct npu_device *ndev)
{
	struct pci_dev *pdev = npu_device_pci(ndev);
	int ret;

	pci_clear_master(pdev);
	ret = pci_save_state(pdev);
	if (ret)
		return ret;
	ndev->pci_state = pci_store_saved_state(pdev);
	if (!ndev->pci_state)
		return -ENOMEM;
	return devm_add_action_or_reset(&pdev->dev, npu_device_free_pci_state, ndev->pci_state);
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
	ret = npu_hwq_init_all(ndev);
	if (ret)
		return ret;
	ret = npu_irq_init(ndev);
	if (ret)
		return ret;
	ret = npu_device_save_config(ndev);
	if (ret)
		return ret;

	ret = devm_add_action_or_reset(&pdev->dev, npu_device_shutdown_action, ndev);
	if (ret)
		return ret;
	return npu_device_resume(ndev) ? 0 : -EIO;
}
