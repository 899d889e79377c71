/* SPDX-License-Identifier: MIT */
/* Memory as an engine sees it: through page tables in a call, and bare outside one. */
#ifndef NPU_MODEL_MEM_H
#define NPU_MODEL_MEM_H

#include <npu/error.h>
#include <npu/regs.h>

#include "model.h"
#include "util.h"

#define NPU_TLB_ENTRIES 1024

struct npu_fault {
	enum npu_error error;
	uint32_t detail;
	uint64_t address;
};

struct npu_tlb_entry {
	uint64_t page;
	uint64_t epoch;
	uint8_t *host;
	bool writable;
};

struct npu_mem {
	const struct npu_model_host *host;
	/* Where a failed access is described. */
	struct npu_fault *fault;
	bool translate;
	uint64_t root;
	/* Entries of an earlier epoch are void, so that a flush costs nothing. */
	uint64_t epoch;
	struct npu_tlb_entry leaf_table;
	struct npu_tlb_entry tlb[NPU_TLB_ENTRIES];
};

void npu_mem_init(struct npu_mem *mem, const struct npu_model_host *host, struct npu_fault *fault);
void npu_mem_use_bus(struct npu_mem *mem);
void npu_mem_use_tables(struct npu_mem *mem, uint64_t root);
void npu_mem_flush(struct npu_mem *mem);

/* The byte at an address, good to the end of its page and of the slice; or NULL. */
uint8_t *npu_mem_at(struct npu_mem *mem, uint64_t address, bool write);
bool npu_mem_read(struct npu_mem *mem, uint64_t address, void *to, size_t size);
bool npu_mem_write(struct npu_mem *mem, uint64_t address, const void *from, size_t size);

static inline size_t npu_page_left(uint64_t address)
{
	return NPU_PAGE_SIZE - address % NPU_PAGE_SIZE;
}

#endif /* NPU_MODEL_MEM_H */
