/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NPU_DUMP_H
#define NPU_DUMP_H

#include <linux/workqueue.h>

#include <drm/npu_coredump.h>

struct npu_queue;

/**
 * struct npu_dump - A devcoredump on its way
 * @work: Completes it, where memory may be allocated.
 * @busy: @work owns the rest. The device's lock protects this.
 * @header: What had to be taken before the reset.
 * @vm: The failed job's address space, or NULL.
 */
struct npu_dump {
	struct work_struct work;
	bool busy;
	struct npu_coredump header;
	struct npu_vm *vm;
};

void npu_dump_init(struct npu_dump *dump);
bool npu_dump_begin(struct npu_queue *queue);
void npu_dump_commit(struct npu_dump *dump, u32 flags);

#endif /* NPU_DUMP_H */
