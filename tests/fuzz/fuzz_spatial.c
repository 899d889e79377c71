// SPDX-License-Identifier: MIT
/* The spatial task reader. Whatever it accepts must also run, or end as a task may. */
#include <fnmatch.h>

#include "../support/task_text.h"
#include "fuzz.h"

#define BUDGET_MS 20
/* Larger tasks are slow to run under the sanitizers, and are no different. */
#define LARGEST_BUFFER (1 << 16)

static void require_in_task(const struct npurt_diag *diag)
{
	struct npurt_diag in_folder = *diag;

	require(diag->file && !strncmp(diag->file, "input", strlen("input")));
	in_folder.file = "input";
	require_placed(&in_folder);
}

static bool is_small(const struct npurt_program *program)
{
	const struct npurt_buffer_info *buffer;

	for (size_t i = 0; (buffer = npurt_program_buffer(program, i)); i++)
		if (buffer->size > LARGEST_BUFFER)
			return false;
	return true;
}

/* The whole text must match, as other warnings quote the names of the input's files. */
static bool foretells_deadlock(const struct npurt_diag *warning)
{
	return !fnmatch("tensor * can never arrive here, so a run will end in a deadlock",
			warning->cause, 0);
}

static void run(struct npurt_program *program)
{
	static struct npurt_device *device;
	struct npurt_mesh_report *report;
	struct npurt_queue *queue;
	struct npurt_job *job;
	enum npu_error error;

	require(device || !npurt_device_open("sim", &device));
	require(!npurt_program_load(program, device));
	require(!npurt_queue_create(device, 0, BUDGET_MS, &queue));
	require(!npurt_queue_run(queue, program, &job));
	if (npurt_job_wait(job, -1))
		require_in_task(npurt_error());
	error = npurt_job_result(job)->error;
	require(!error || error == NPU_ERR_TIMEOUT || error == NPU_ERR_MESH_DEADLOCK);

	/* Back-pressure alone never stops a task. */
	if (error == NPU_ERR_MESH_DEADLOCK) {
		require(!npurt_mesh_report_read(program, &report));
		for (size_t i = 0; npurt_mesh_lane(report, i); i++)
			require(!npurt_mesh_lane(report, i)->blocked ||
				!strstr(npurt_mesh_lane(report, i)->blocked->cause, "room"));
		npurt_mesh_report_destroy(report);
	}
	/* A lane that was cut short must never get past its last receive. */
	for (size_t i = 0; !error && npurt_program_warning(program, i); i++)
		require(!foretells_deadlock(npurt_program_warning(program, i)));
	npurt_job_destroy(job);
	npurt_queue_destroy(queue);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	unsigned int flags = size % 4 ? 0 : NPURT_TASK_UNICAST;
	const struct npurt_diag *warning;
	struct npurt_program *program;

	if (task_from_text("input", (const char *)data, size, flags, &program)) {
		require_in_task(npurt_error());
		return 0;
	}
	for (size_t i = 0; (warning = npurt_program_warning(program, i)); i++)
		require_in_task(warning);
	if (is_small(program))
		run(program);
	npurt_program_destroy(program);
	return 0;
}
