// SPDX-License-Identifier: MIT
/* Assembles a DPU program, runs it on two vectors, and prints max(x * y, 0). */
#include <err.h>
#include <npurt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH (2 * NPU_DPU_LANES)

/* b0 is zero, as every register is when a job starts. */
static const char source[] = ".loop 2\n"
			     "  mul a0, i0, i1\n"
			     "  max o, a0, b0\n"
			     ".end\n";

struct vectors {
	int8_t x[LENGTH], y[LENGTH], result[LENGTH];
};

static int check(int ret)
{
	if (ret < 0)
		errx(EXIT_FAILURE, "%s", npurt_error()->text);
	return ret;
}

int main(void)
{
	struct npu_stream streams[NPU_PORTS] = { 0 };
	struct npurt_dpu_code *code;
	struct npurt_device *device;
	struct npurt_buffer *buffer;
	struct npurt_cmdbuf *cmdbuf;
	struct npurt_queue *queue;
	struct npurt_job *job;
	struct vectors *data;

	check(npurt_dpu_assemble("source", source, strlen(source), &code));
	check(npurt_device_open(NULL, &device));
	check(npurt_buffer_create(device, sizeof(*data), &buffer));
	data = npurt_buffer_info(buffer)->data;
	for (int i = 0; i < LENGTH; i++) {
		data->x[i] = (int8_t)(i - 64);
		data->y[i] = 3;
	}

	/* i0, i1 and the output are the three vectors in turn. */
	for (size_t port = 0; port < NPU_PORTS; port++) {
		streams[port].base = npurt_buffer_info(buffer)->address + port * sizeof(data->x);
		streams[port].row_bytes = sizeof(data->x);
	}
	check(npurt_cmdbuf_create(device, &cmdbuf));
	check(npurt_cmdbuf_dpu(cmdbuf, code, streams));

	check(npurt_queue_create(device, 0, 0, &queue));
	check(npurt_queue_submit(queue, cmdbuf, &job));
	check(npurt_job_wait(job, -1));
	for (int i = 0; i < LENGTH; i++)
		printf("%4d%s", data->result[i], (i + 1) % 16 ? "" : "\n");

	npurt_job_destroy(job);
	npurt_queue_destroy(queue);
	npurt_cmdbuf_destroy(cmdbuf);
	npurt_buffer_destroy(buffer);
	npurt_dpu_destroy(code);
	npurt_device_close(device);
	return EXIT_SUCCESS;
}
