/* SPDX-License-Identifier: MIT */
/*
 * The NPU model, as its host sees it: registers in, DMA and interrupts out.
 *
 * The model starts no thread. The host provides one or more workers, each of which runs
 *
 *	while (npu_model_wait(model))
 *		npu_model_run_slice(model, worker);
 *
 * A slice is one queue's turn on a worker, of up to about a millisecond. A queue has one
 * slice at a time, so workers make several queues quicker, and change no result. All DMA
 * happens in slices. Every other call is safe from any host thread, and none waits for a
 * worker.
 */
#ifndef NPU_MODEL_H
#define NPU_MODEL_H

#include <stdbool.h>
#include <stdint.h>

struct npu_dpu_plugin;
struct npu_model;

/* The ways to fail on request. Documentation/faults.md describes each. */
enum npu_injection {
	/* These count each job that starts. */
	NPU_INJECT_HANG,
	NPU_INJECT_OVERRUN,
	NPU_INJECT_ABORT_DMA,
	NPU_INJECT_BAD_HEAD,
	NPU_INJECT_BAD_SEQNO,
	NPU_INJECT_SPURIOUS_IRQ,
	/* This counts each interrupt. */
	NPU_INJECT_LOSE_IRQ,
	/* This counts each write of a queue's reset bit. */
	NPU_INJECT_IGNORE_RESET,
	NPU_INJECTION_COUNT
};

#define NPU_INJECT_ALWAYS (-1)

/* The model holds no lock of its own while it makes these calls. */
struct npu_model_host {
	/*
	 * From a slice, with what was passed to start it: give the bytes of the page at a bus
	 * address, or NULL. They must stay valid until that slice's release().
	 */
	void *(*map)(void *worker, uint64_t page, bool write);
	/* Optional. Likewise, as the slice ends. */
	void (*release)(void *worker);
	/* From any thread: the interrupt state has changed, so call npu_model_poll_irq(). */
	void (*irq_changed)(void *opaque);
	/* Optional. From a slice: a queue has latched an enum npu_error. */
	void (*faulted)(void *opaque, unsigned int queue, unsigned int error, uint64_t address,
			uint32_t offset);
	/* Optional. From any thread: a fault that was asked for has happened. */
	void (*injected)(void *opaque, enum npu_injection injection);
	void *opaque;
};

/* The default of a PCI device's mesh property, however it is attached. */
#define NPU_DEFAULT_MESH_SIDE 4

struct npu_model_config {
	/* From 1 to NPU_MAX_QUEUES. */
	unsigned int queues;
	/* Use the portable kernels even where the CPU could run the SIMD ones. */
	bool portable;
	/* Model the one-queue shell's features only: no calls, page tables or global block. */
	bool no_mmu;
	/* The width of a bus address, from 32 to 64. 0 means 64. */
	unsigned int dma_bits;
	/* The tiles along a side of the mesh, up to NPU_MESH_MAX_SIDE. 0 leaves it out. */
	unsigned int mesh_side;
	/* Another DPU to run every instruction, and whether the model's checks each of them. */
	const struct npu_dpu_plugin *dpu_plugin;
	bool lockstep;
};

struct npu_model_irq {
	/* An enabled cause has arisen since the last poll: send a message. */
	bool edge;
	/* An enabled cause is pending: hold the line. */
	bool level;
};

/* A plug-in stays loaded for good. On failure this returns NULL, and sets @why. */
const struct npu_dpu_plugin *npu_plugin_load(const char *path, const char **why);

/* Returns NULL for a bad configuration, or when memory runs out. */
struct npu_model *npu_model_new(const struct npu_model_config *config,
				const struct npu_model_host *host);
/* The workers must have left their loops. */
void npu_model_free(struct npu_model *model);

/* These return false where there is no such register, or it refuses the value. */
bool npu_model_read(struct npu_model *model, uint64_t offset, uint32_t *value);
bool npu_model_write(struct npu_model *model, uint64_t offset, uint32_t value);

struct npu_model_irq npu_model_poll_irq(struct npu_model *model);

const char *npu_injection_name(enum npu_injection injection);
/*
 * Injects a fault once, at its @nth chance from now. 0 disarms it, and
 * NPU_INJECT_ALWAYS injects it at every chance. A reset does not disarm it.
 */
void npu_model_inject(struct npu_model *model, enum npu_injection injection, int32_t nth);
/* Returns how many chances are left until the fault, in the same encoding. */
int32_t npu_model_countdown(struct npu_model *model, enum npu_injection injection);

/*
 * These three ask the current slices to end, but do not wait for them. A host that must
 * know that DMA has stopped has to wait for each npu_model_run_slice() to return.
 */
void npu_model_reset(struct npu_model *model);
void npu_model_pause(struct npu_model *model, bool paused);
void npu_model_stop(struct npu_model *model);

/* Sleeps until there is work. Returns false after npu_model_stop(). */
bool npu_model_wait(struct npu_model *model);
/* Gives the next queue its turn. Returns false if none had work. */
bool npu_model_run_slice(struct npu_model *model, void *worker);
/*
 * Gives one queue a turn, if it has work and no worker is on it. A thread that would wait for
 * that queue can so do its work instead, and save the hand-over to a worker and back. If
 * it then leaves work behind, it must ring the doorbell again, which wakes a worker.
 */
bool npu_model_run_queue(struct npu_model *model, unsigned int queue, void *worker);

#endif /* NPU_MODEL_H */
