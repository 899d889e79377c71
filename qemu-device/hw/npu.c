/*
 * PCI Express NPU
 *
 * The PCI side of the device. What lies behind BAR0 is a plain C library,
 * which runs on threads of its own.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/pci/msi.h"
#include "hw/pci/msix.h"
#include "hw/pci/pcie.h"
#include "migration/blocker.h"
#include "npu/error.h"
#include "npu/mesh.h"
#include "npu/regs.h"
#include "qapi/error.h"
#include "qemu/log.h"
#include "qemu/main-loop.h"
#include "qemu/rcu.h"
#include "system/runstate.h"
#include "npu.h"
#include "npu-compat.h"
#include "trace.h"

#define NPU_MSIX_BAR    2

#define NPU_PM_OFFSET   0x40
#define NPU_PCIE_OFFSET 0x80
#define NPU_AER_OFFSET  0x100

static uint64_t npu_mmio_read(void *opaque, hwaddr offset, unsigned size)
{
    NPUState *s = opaque;
    uint32_t value;

    if (!npu_model_read(s->model, offset, &value)) {
        trace_npu_guest_bad_read(offset);
        qemu_log_mask(LOG_GUEST_ERROR, "npu: bad read at 0x%" HWADDR_PRIx "\n",
                      offset);
    }
    trace_npu_mmio_read(offset, value);
    return value;
}

static void npu_mmio_write(void *opaque, hwaddr offset, uint64_t value,
                           unsigned size)
{
    NPUState *s = opaque;

    trace_npu_mmio_write(offset, value);
    if (!npu_model_write(s->model, offset, value)) {
        trace_npu_guest_bad_write(offset, value);
        qemu_log_mask(LOG_GUEST_ERROR, "npu: bad write at 0x%" HWADDR_PRIx "\n",
                      offset);
    }
}

static const MemoryRegionOps npu_mmio_ops = {
    .read = npu_mmio_read,
    .write = npu_mmio_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 4, .max_access_size = 8 },
    .impl = { .min_access_size = 4, .max_access_size = 4 },
};

static void npu_update_irq(void *opaque)
{
    NPUState *s = opaque;
    PCIDevice *pdev = PCI_DEVICE(s);
    struct npu_model_irq irq = npu_model_poll_irq(s->model);
    bool intx = !msix_enabled(pdev) && !msi_enabled(pdev);

    if (irq.edge && msix_enabled(pdev)) {
        trace_npu_irq_message("MSI-X");
        msix_notify(pdev, 0);
    } else if (irq.edge && msi_enabled(pdev)) {
        trace_npu_irq_message("MSI");
        msi_notify(pdev, 0);
    } else if (intx) {
        trace_npu_irq_level(irq.level);
    }
    pci_set_irq(pdev, intx && irq.level);
}

static void npu_irq_bh(void *opaque)
{
    /* A worker's last slice may schedule this after an unplug. */
    if (DEVICE(opaque)->realized) {
        npu_update_irq(opaque);
    }
}

static void npu_irq_changed(void *opaque)
{
    NPUState *s = opaque;

    /* A register write must have lowered the line by the time it returns. */
    if (bql_locked()) {
        npu_update_irq(s);
    } else {
        qemu_bh_schedule(s->irq_bh);
    }
}

static void npu_faulted(void *opaque, unsigned int queue, unsigned int error,
                        uint64_t address, uint32_t offset)
{
    trace_npu_guest_fault(queue, npu_error_name(error), address, offset);
}

/*
 * Unplug holds the BQL, which this thread may be waiting for, so it cannot
 * join the thread. The thread holds a reference to the device instead, and
 * the model is freed only when the object is finalized.
 */
static void *npu_worker(void *opaque)
{
    NPUWorker *w = opaque;
    NPUState *s = w->npu;

    rcu_register_thread();
    while (npu_model_wait(s->model)) {
        npu_dma_run_slice(w);
    }

    bql_lock();
    object_unref(OBJECT(s));
    bql_unlock();
    rcu_unregister_thread();
    return NULL;
}

static void npu_vm_state_changed(void *opaque, bool running, RunState state)
{
    npu_dma_pause(opaque, !running);
}

static void npu_write_config(PCIDevice *pdev, uint32_t addr, uint32_t val,
                             int len)
{
    NPUState *s = NPU(pdev);

    pci_default_write_config(pdev, addr, val, len);
    /*
     * Clearing bus mastering only stops new mappings. The current slices could
     * go on using those that they have, so wait for them to end.
     */
    if (!(pci_get_word(pdev->config + PCI_COMMAND) & PCI_COMMAND_MASTER)) {
        npu_dma_revoke(s);
    }
    pcie_cap_flr_write_config(pdev, addr, val, len);
    pcie_aer_write_config(pdev, addr, val, len);
    npu_update_irq(s);
}

static bool npu_add_capabilities(NPUState *s, Error **errp)
{
    PCIDevice *pdev = PCI_DEVICE(s);

    if (pci_pm_init(pdev, NPU_PM_OFFSET, errp) < 0) {
        return false;
    }
    pci_set_word(pdev->config + NPU_PM_OFFSET + PCI_PM_PMC, PCI_PM_CAP_VER_1_2);
    pci_set_word(pdev->config + NPU_PM_OFFSET + PCI_PM_CTRL,
                 PCI_PM_CTRL_NO_SOFT_RESET);
    pci_set_word(pdev->wmask + NPU_PM_OFFSET + PCI_PM_CTRL,
                 PCI_PM_CTRL_STATE_MASK);

    if (pcie_endpoint_cap_init(pdev, NPU_PCIE_OFFSET) < 0) {
        error_setg(errp, "cannot add the PCI Express capability");
        return false;
    }
    pcie_cap_flr_init(pdev);
    pcie_cap_deverr_init(pdev);
    if (pcie_aer_init(pdev, PCI_ERR_VER, NPU_AER_OFFSET, PCI_ERR_SIZEOF,
                      errp) < 0) {
        return false;
    }

    pci_config_set_interrupt_pin(pdev->config, 1);
    if (s->msi && msi_init(pdev, 0, 1, true, false, errp) < 0) {
        return false;
    }
    if (s->msix) {
        if (msix_init_exclusive_bar(pdev, 1, NPU_MSIX_BAR, errp) < 0) {
            return false;
        }
        msix_vector_use(pdev, 0);
    }
    return true;
}

static void npu_remove_capabilities(PCIDevice *pdev)
{
    msix_uninit_exclusive_bar(pdev);
    msi_uninit(pdev);
    pcie_aer_exit(pdev);
    pcie_cap_exit(pdev);
}

static bool npu_create_model(NPUState *s, Error **errp)
{
    struct npu_model_config config = {
        .queues = s->queues,
        .portable = !s->simd,
        .mesh_side = s->mesh,
        .no_mmu = !s->mmu,
        .dma_bits = s->dma_bits,
        .lockstep = s->lockstep,
    };
    const struct npu_model_host host = {
        .map = npu_dma_map,
        .release = npu_dma_release,
        .irq_changed = npu_irq_changed,
        .faulted = npu_faulted,
        .injected = npu_inject_trace,
        .opaque = s,
    };

    if (s->mesh > NPU_MESH_MAX_SIDE) {
        error_setg(errp, "mesh must be from 0 to %d", NPU_MESH_MAX_SIDE);
        return false;
    }
    if (s->queues < 1 || s->queues > NPU_MAX_QUEUES) {
        error_setg(errp, "queues must be from 1 to %d", NPU_MAX_QUEUES);
        return false;
    }
    if (s->workers < 1 || s->workers > NPU_MAX_QUEUES) {
        error_setg(errp, "workers must be from 1 to %d", NPU_MAX_QUEUES);
        return false;
    }
    if (s->dma_bits < 32 || s->dma_bits > 64) {
        error_setg(errp, "dma-bits must be from 32 to 64");
        return false;
    }
    if (s->dpu_plugin) {
        const char *why;

        config.dpu_plugin = npu_plugin_load(s->dpu_plugin, &why);
        if (!config.dpu_plugin) {
            error_setg(errp, "cannot load the DPU plug-in %s: %s",
                       s->dpu_plugin, why);
            return false;
        }
    } else if (s->lockstep) {
        error_setg(errp, "lockstep needs dpu-plugin");
        return false;
    }
    s->model = npu_model_new(&config, &host);
    if (!s->model) {
        error_setg(errp, "cannot allocate the NPU model");
    }
    return s->model;
}

static void npu_realize(PCIDevice *pdev, Error **errp)
{
    NPUState *s = NPU(pdev);

    if (!npu_create_model(s, errp)) {
        return;
    }

    npu_dma_init(s);
    npu_inject_realize(s);

    error_setg(&s->migration_blocker,
               "the npu device cannot be migrated: "
               "the state of its running jobs is not saved");
    if (migrate_add_blocker(&s->migration_blocker, errp) < 0) {
        return;
    }
    if (!npu_add_capabilities(s, errp)) {
        npu_remove_capabilities(pdev);
        migrate_del_blocker(&s->migration_blocker);
        return;
    }

    memory_region_init_io(&s->bar0, OBJECT(s), &npu_mmio_ops, s, "npu-regs",
                          NPU_BAR0_SIZE);
    pci_register_bar(pdev, 0,
                     PCI_BASE_ADDRESS_SPACE_MEMORY |
                     PCI_BASE_ADDRESS_MEM_TYPE_64, &s->bar0);

    pci_get_address_space(pdev)->max_bounce_buffer_size = 0;
    s->irq_bh = qemu_bh_new_guarded(npu_irq_bh, s,
                                    &DEVICE(s)->mem_reentrancy_guard);
    s->vm_state = qemu_add_vm_change_state_handler(npu_vm_state_changed, s);
    npu_dma_pause(s, !runstate_is_running());

    for (NPUWorker *w = s->worker; w < s->worker + s->workers; w++) {
        object_ref(OBJECT(s));
        qemu_thread_create(&w->thread, "npu", npu_worker, w,
                           QEMU_THREAD_DETACHED);
    }
}

static void npu_exit(PCIDevice *pdev)
{
    NPUState *s = NPU(pdev);

    qemu_del_vm_change_state_handler(s->vm_state);
    npu_model_stop(s->model);
    npu_dma_revoke(s);
    npu_remove_capabilities(pdev);
    migrate_del_blocker(&s->migration_blocker);
}

static void npu_reset_hold(Object *obj, ResetType type)
{
    NPUState *s = NPU(obj);

    trace_npu_reset();
    npu_model_reset(s->model);
    npu_dma_reset(s);
    pcie_cap_deverr_reset(PCI_DEVICE(s));
}

static void npu_instance_finalize(Object *obj)
{
    NPUState *s = NPU(obj);

    g_clear_pointer(&s->irq_bh, qemu_bh_delete);
    npu_model_free(s->model);
    npu_dma_destroy(s);
}

static const Property npu_properties[] = {
    DEFINE_PROP_UINT32("queues", NPUState, queues, NPU_MAX_QUEUES),
    DEFINE_PROP_UINT32("workers", NPUState, workers, 1),
    DEFINE_PROP_UINT32("dma-bits", NPUState, dma_bits, 64),
    DEFINE_PROP_UINT32("mesh", NPUState, mesh, NPU_DEFAULT_MESH_SIDE),
    DEFINE_PROP_BOOL("simd", NPUState, simd, true),
    DEFINE_PROP_BOOL("mmu", NPUState, mmu, true),
    DEFINE_PROP_BOOL("msix", NPUState, msix, true),
    DEFINE_PROP_BOOL("msi", NPUState, msi, true),
    DEFINE_PROP_STRING("dpu-plugin", NPUState, dpu_plugin),
    DEFINE_PROP_BOOL("lockstep", NPUState, lockstep, false),
};

static void npu_class_init(ObjectClass *klass, NPUClassData *data)
{
    DeviceClass *dc = DEVICE_CLASS(klass);
    PCIDeviceClass *pc = PCI_DEVICE_CLASS(klass);
    ResettableClass *rc = RESETTABLE_CLASS(klass);

    pc->realize = npu_realize;
    pc->exit = npu_exit;
    pc->config_write = npu_write_config;
    pc->vendor_id = NPU_PCI_VENDOR;
    pc->device_id = NPU_PCI_DEVICE;
    pc->class_id = NPU_PCI_CLASS;
    pc->revision = 1;
    rc->phases.hold = npu_reset_hold;

    dc->desc = "NPU with a 64-lane DPU";
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
    device_class_set_props(dc, npu_properties);
    npu_inject_add_properties(klass);
}

static const TypeInfo npu_types[] = {
    {
        .name = TYPE_NPU,
        .parent = TYPE_PCI_DEVICE,
        .instance_size = sizeof(NPUState),
        .instance_finalize = npu_instance_finalize,
        .class_init = npu_class_init,
        .interfaces = (InterfaceInfo[]) {
            { INTERFACE_PCIE_DEVICE },
            { }
        },
    },
};

DEFINE_TYPES(npu_types)
