// SPDX-License-Identifier: MIT
/* Reads a module; and if that goes well, binds it, lowers it and runs it for a moment. */
#include <npurt-physical.h>

#include "fuzz.h"

#define LARGEST_RUN 65536

static void bind_all(struct npurt_module *module)
{
	static const char assembly[] = "mv o-bp, i0-bp";
	struct npurt_dpu_code *code;
	const char *name;

	require(!npurt_dpu_assemble("k.s", assembly, strlen(assembly), &code));
	while ((name = npurt_module_unbound(module, 0))) {
		if (npurt_module_bind_gemm(module, name, 2, 2, 2) &&
		    npurt_module_bind_dpu(module, name, code)) {
			require_placed(npurt_error());
			break;
		}
	}
	npurt_dpu_destroy(code);
}

static bool is_small(const struct npurt_program *program)
{
	const struct npurt_buffer_info *buffer;
	size_t size;

	npurt_program_descriptors(program, &size);
	for (size_t i = 0; (buffer = npurt_program_buffer(program, i)); i++)
		size += buffer->size;
	return size <= LARGEST_RUN;
}

/* Only the module may be at fault, and never the descriptors that were made of it. */
static void run(struct npurt_program *program)
{
	static struct npurt_device *device;
	struct npurt_queue *queue;
	struct npurt_job *job;
	enum npu_error error;

	require(device || !npurt_device_open("sim", &device));
	require(!npurt_program_load(program, device));
	require(!npurt_queue_create(device, 0, 1, &queue));
	require(!npurt_queue_run(queue, program, &job));
	npurt_job_wait(job, -1);
	error = npurt_job_result(job)->error;
	require(error == NPU_ERR_NONE || error == NPU_ERR_TIMEOUT ||
		error == NPU_ERR_LOCK_NOT_HELD || error == NPU_ERR_DPU_I0_DRY);
	npurt_job_destroy(job);
	npurt_queue_destroy(queue);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct npurt_diag *warning;
	struct npurt_program *program;
	struct npurt_module *module;
	int ret;

	if (npurt_module_parse("input", data, size, &module)) {
		require_placed(npurt_error());
		return 0;
	}
	bind_all(module);
	ret = npurt_module_lower(module, &program);
	npurt_module_destroy(module);
	if (ret) {
		require_placed(npurt_error());
		return 0;
	}

	for (size_t i = 0; (warning = npurt_program_warning(program, i)); i++)
		require_placed(warning);
	if (is_small(program))
		run(program);
	npurt_program_destroy(program);
	return 0;
}
