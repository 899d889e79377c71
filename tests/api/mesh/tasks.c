// SPDX-License-Identifier: MIT
#include "tasks.h"
#include "reference/reference.h"

struct npurt_program *load_task(struct rig *rig, const char *text, unsigned int flags)
{
	struct npurt_program *program;

	assert_ok(task_from_text("task", text, strlen(text), flags, &program));
	assert_ok(npurt_program_load(program, rig->device));
	return program;
}

int run_program(struct rig *rig, struct npurt_program *program)
{
	struct npurt_queue *queue;
	struct npurt_job *job;
	int ret;

	assert_ok(npurt_queue_create(rig->device, 0, 0, &queue));
	assert_ok(npurt_queue_run(queue, program, &job));
	ret = npurt_job_wait(job, -1);
	rig->result = *npurt_job_result(job);
	npurt_job_destroy(job);
	npurt_queue_destroy(queue);
	return ret;
}

const struct npurt_buffer_info *tensor(const struct npurt_program *program, const char *name)
{
	const struct npurt_buffer_info *buffer = npurt_program_find_buffer(program, name);

	if (!buffer)
		fail_test("%s", npurt_error()->text);
	return buffer;
}

void put_ramp(const struct npurt_buffer_info *buffer, int first)
{
	for (size_t at = 0; at < buffer->size; at += 2)
		ref_store(NPU_DTYPE_FP16, (uint8_t *)buffer->data + at, first++);
}

void assert_values(const struct npurt_buffer_info *buffer, const char *expected)
{
	char found[1024] = "";
	size_t used = 0;

	for (size_t at = 0; at < buffer->size && used < sizeof(found); at += 2)
		used += snprintf(found + used, sizeof(found) - used, "%s%g", at ? " " : "",
				 ref_load(NPU_DTYPE_FP16, (const uint8_t *)buffer->data + at));
	assert_string_equal(found, expected);
}

void assert_links(struct npurt_program *program, const char *expected)
{
	const struct npurt_link_info *link;
	struct npurt_mesh_report *report;
	char found[1024] = "";
	size_t used = 0;

	assert_ok(npurt_mesh_report_read(program, &report));
	for (size_t i = 0; (link = npurt_mesh_link(report, i)) && used < sizeof(found); i++)
		used += snprintf(found + used, sizeof(found) - used, "%s%u>%u:%ju", i ? " " : "",
				 link->from, link->to, (uintmax_t)link->flits);
	npurt_mesh_report_destroy(report);
	assert_string_equal(found, expected);
}

void assert_packets(struct npurt_program *program, uint64_t sent, uint64_t delivered,
		    uint64_t dropped)
{
	struct npurt_mesh_report *report;

	assert_ok(npurt_mesh_report_read(program, &report));
	assert_int_equal(npurt_mesh_totals(report)->sent, sent);
	assert_int_equal(npurt_mesh_totals(report)->delivered, delivered);
	assert_int_equal(npurt_mesh_totals(report)->dropped, dropped);
	npurt_mesh_report_destroy(report);
}
