// SPDX-License-Identifier: MIT
#include "harness.h"

int harness_setup(void **state)
{
	*state = calloc(1, sizeof(struct harness));
	return !*state;
}

static void drop_program(struct harness *h)
{
	npurt_mesh_report_destroy(h->report);
	npurt_program_destroy(h->program);
	h->report = NULL;
	h->program = NULL;
}

int harness_teardown(void **state)
{
	struct harness *h = *state;

	drop_program(h);
	npurt_module_destroy(h->module);
	npurt_device_close(h->device);
	free(h);
	return 0;
}

int try_parse(struct harness *h, const char *text)
{
	char *whole;
	int ret = asprintf(&whole, "%s%s", ALIASES, text);

	if (ret < 0)
		fail_test("out of memory");
	drop_program(h);
	npurt_module_destroy(h->module);
	h->module = NULL;
	ret = npurt_module_parse("m.mlir", whole, ret, &h->module);
	free(whole);
	return ret;
}

void parse(struct harness *h, const char *text)
{
	assert_ok(try_parse(h, text));
}

int try_lower(struct harness *h, const char *text)
{
	return try_parse(h, text) ?: npurt_module_lower(h->module, &h->program);
}

void bind_assembly(struct harness *h, const char *function, const char *text)
{
	struct npurt_dpu_code *code;

	assert_ok(npurt_dpu_assemble("k.s", text, strlen(text), &code));
	assert_ok(npurt_module_bind_dpu(h->module, function, code));
	npurt_dpu_destroy(code);
}

void load(struct harness *h)
{
	drop_program(h);
	if (!h->device)
		assert_ok(npurt_device_open(NULL, &h->device));
	assert_ok(npurt_module_lower(h->module, &h->program));
	assert_ok(npurt_program_load(h->program, h->device));
}

int try_run(struct harness *h, unsigned int budget_ms)
{
	struct npurt_queue *queue;
	struct npurt_job *job;
	int ret;

	assert_ok(npurt_queue_create(h->device, 0, budget_ms, &queue));
	assert_ok(npurt_queue_run(queue, h->program, &job));
	ret = npurt_job_wait(job, -1);
	npurt_job_destroy(job);
	npurt_queue_destroy(queue);
	return ret;
}

void run(struct harness *h)
{
	assert_ok(try_run(h, 0));
	npurt_mesh_report_destroy(h->report);
	h->report = NULL;
	assert_ok(npurt_mesh_report_read(h->program, &h->report));
}

static const struct npurt_buffer_info *find_buffer(struct harness *h, const char *name)
{
	const struct npurt_buffer_info *buffer = npurt_program_find_buffer(h->program, name);

	if (!buffer)
		fail_test("%s", npurt_error()->text);
	return buffer;
}

void *data_of(struct harness *h, const char *buffer)
{
	return find_buffer(h, buffer)->data;
}

void count_up(struct harness *h, const char *name, int32_t first)
{
	const struct npurt_buffer_info *buffer = find_buffer(h, name);

	for (size_t i = 0; i < buffer->size / sizeof(int32_t); i++)
		((int32_t *)buffer->data)[i] = first + i;
}

int64_t state_of(struct harness *h, const char *name)
{
	const struct npurt_lock_info *lock;

	for (size_t i = 0; (lock = npurt_mesh_lock(h->report, i)); i++)
		if (!strcmp(lock->name, name))
			return lock->state;
	fail_test("there is no lock %s", name);
}

const struct npurt_lane_info *lane_named(struct harness *h, const char *name)
{
	const struct npurt_lane_info *lane;

	for (size_t i = 0; (lane = npurt_mesh_lane(h->report, i)); i++)
		if (!strcmp(lane->name, name))
			return lane;
	fail_test("there is no lane %s", name);
}

void assert_links(struct harness *h, const char *links)
{
	const struct npurt_link_info *link;
	char text[1024] = "";

	for (size_t i = 0; (link = npurt_mesh_link(h->report, i)); i++)
		snprintf(text + strlen(text), sizeof(text) - strlen(text), "%u>%u:%ju ", link->from,
			 link->to, (uintmax_t)link->bytes);
	assert_string_equal(text, links);
}

void assert_warning(struct harness *h, size_t index, const char *text)
{
	const struct npurt_diag *warning = npurt_module_warning(h->module, index);

	if (text ? !warning || !strstr(warning->text, text) : warning != NULL)
		fail_test("warning %zu is '%s', not '%s'", index,
			  warning ? warning->text : "missing", text ? text : "missing");
}
