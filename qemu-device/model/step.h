/* SPDX-License-Identifier: MIT */
/* Work is done in steps of some tens of microseconds, so that any op can yield. */
#ifndef NPU_MODEL_STEP_H
#define NPU_MODEL_STEP_H

#include <stdint.h>

enum npu_step {
	NPU_STEP_DONE,
	NPU_STEP_MORE,
	/* It needs something from outside: an event, or the DPU's next input. */
	NPU_STEP_BLOCKED,
	NPU_STEP_FAULT,
};

/* Documentation/hardware.md has the rule. The DPU is gated in the cycles left over. */
struct npu_counters {
	uint64_t cycles;
	uint64_t dpu_busy;
	uint64_t dpu_stalled;
};

#endif /* NPU_MODEL_STEP_H */
