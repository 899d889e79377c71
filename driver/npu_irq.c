// SPDX-License-Identifier: GPL-2.0-only
/* The two ways that the driver hears from a slot: its interrupt, and the watchdog. */

#include <linux/interrupt.h>
#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/module.h>
#include <linux/pci.h>

#include "npu_device.h"
#include "npu_irq.h"
#include "npu_queue.h"
#include "npu_slot.h"

#define NPU_WATCHDOG_PERIOD_MS 250

static unsigned int hang_ms = 5000;
module_param(hang_ms, uint, 0644);
MODULE_PARM_DESC(hang_ms, "How long a busy hardware queue may make no progress (default 5000)");

static u64 npu_irq_pending(struct npu_device *ndev)
{
	return lo_hi_readq(ndev->regs + NPU_REG_IRQ_PENDING_LO) &
	       GENMASK_ULL(ndev->slot_count - 1, 0);
}

/* Masked at the device, as IRQF_ONESHOT would refuse to share the line with most drivers. */
static irqreturn_t npu_irq_line(int irq, void *data)
{
	struct npu_device *ndev = data;

	return pci_check_and_mask_intx(to_pci_dev(ndev->drm.dev)) ? IRQ_WAKE_THREAD : IRQ_NONE;
}

static irqreturn_t npu_irq_thread(int irq, void *data)
{
	struct npu_device *ndev = data;
	u64 pending;

	guard(npu_device)(ndev);
	pending = ndev->state == NPU_RUNNING ? npu_irq_pending(ndev) : 0;
	for (; pending && ndev->state == NPU_RUNNING; pending &= pending - 1)
		npu_slot_service(&ndev->slots[__ffs64(pending)]);
	return IRQ_HANDLED;
}

static irqreturn_t npu_irq_line_thread(int irq, void *data)
{
	struct npu_device *ndev = data;

	npu_irq_thread(irq, ndev);
	pci_intx(to_pci_dev(ndev->drm.dev), 1);
	return IRQ_HANDLED;
}

static void npu_irq_watch_slot(struct npu_slot *slot)
{
	/* In case its interrupt was lost. */
	npu_slot_service(slot);
	if (!npu_slot_is_busy(slot))
		return;

	/* Count checks and not time, so that a machine that was paused accuses nobody. */
	slot->idle_checks = npu_slot_made_progress(slot) ? 0 : slot->idle_checks + 1;
	if (slot->idle_checks > READ_ONCE(hang_ms) / NPU_WATCHDOG_PERIOD_MS)
		npu_queue_kill(slot->queue, DRM_NPU_STATUS_HUNG);
	else
		npu_irq_arm_watchdog(slot->ndev);
}

static void npu_irq_watchdog(struct work_struct *work)
{
	struct npu_device *ndev = container_of(work, struct npu_device, watchdog.work);

	guard(npu_device)(ndev);
	for (unsigned int i = 0; i < ndev->slot_count; i++)
		if (npu_slot_is_busy(&ndev->slots[i]))
			npu_irq_watch_slot(&ndev->slots[i]);
}

/* Fences may depend on the watchdog, so it runs where there is a rescuer. */
void npu_irq_arm_watchdog(struct npu_device *ndev)
{
	queue_delayed_work(ndev->sched_wq, &ndev->watchdog,
			   msecs_to_jiffies(NPU_WATCHDOG_PERIOD_MS));
}

int npu_irq_init(struct npu_device *ndev)
{
	struct pci_dev *pdev = to_pci_dev(ndev->drm.dev);
	int ret;

	INIT_DELAYED_WORK(&ndev->watchdog, npu_irq_watchdog);

	ret = pci_alloc_irq_vectors(pdev, 1, 1, PCI_IRQ_ALL_TYPES);
	if (ret < 0)
		return dev_err_probe(&pdev->dev, ret, "no interrupt\n");

	if (pci_dev_msi_enabled(pdev))
		return devm_request_threaded_irq(&pdev->dev, pci_irq_vector(pdev, 0), NULL,
						 npu_irq_thread, IRQF_ONESHOT, KBUILD_MODNAME,
						 ndev);
	return devm_request_threaded_irq(&pdev->dev, pci_irq_vector(pdev, 0), npu_irq_line,
					 npu_irq_line_thread, IRQF_SHARED, KBUILD_MODNAME, ndev);
}
