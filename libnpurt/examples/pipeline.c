// SPDX-License-Identifier: MIT
/*
 * Two queues at once: one fetches tiles, and the other squares each while the next is on its way.
 * An event belongs to one queue, so the host passes each on.
 */
#include <err.h>
#include <npurt.h>
#include <stdio.h>
#include <stdlib.h>

#define TILES 4
#define SIDE 8

typedef int8_t tile[SIDE][SIDE];

struct memory {
	tile input[TILES], fetched[TILES], output[TILES];
};

#define ADDRESS(member) (npurt_buffer_info(buffer)->address + offsetof(struct memory, member))

static int check(int ret)
{
	if (ret < 0)
		errx(EXIT_FAILURE, "%s", npurt_error()->text);
	return ret;
}

int main(void)
{
	struct npurt_queue *fetcher, *multiplier;
	struct npurt_cmdbuf *fetch, *multiply;
	struct npurt_device *device;
	struct npurt_buffer *buffer;
	struct memory *memory;
	struct npurt_job *job;

	check(npurt_device_open(NULL, &device));
	check(npurt_buffer_create(device, sizeof(*memory), &buffer));
	memory = npurt_buffer_info(buffer)->data;
	check(npurt_cmdbuf_create(device, &fetch));
	check(npurt_cmdbuf_create(device, &multiply));

	for (int i = 0; i < TILES; i++) {
		for (int row = 0; row < SIDE; row++)
			memory->input[i][row][row] = (int8_t)(i + 2);

		check(npurt_cmdbuf_copy(fetch, ADDRESS(fetched[i]), ADDRESS(input[i]),
					sizeof(tile)));
		check(npurt_cmdbuf_signal(fetch, i, true));

		check(npurt_cmdbuf_wait(multiply, i));
		check(npurt_cmdbuf_gemm(multiply, NPU_DTYPE_INT8, ADDRESS(output[i]),
					ADDRESS(fetched[i]), ADDRESS(fetched[i]), SIDE, SIDE,
					SIDE));
	}

	/* Only a queue with host events may wait for something outside its own job. */
	check(npurt_queue_create(device, 0, 0, &fetcher));
	check(npurt_queue_create(device, NPURT_QUEUE_HOST_EVENTS, 0, &multiplier));
	check(npurt_queue_submit(multiplier, multiply, &job));
	check(npurt_queue_submit(fetcher, fetch, NULL));
	for (int i = 0; i < TILES; i++)
		check(npurt_queue_signal_event(multiplier,
					       check(npurt_queue_wait_event(fetcher, i, -1))));
	check(npurt_job_wait(job, -1));

	for (int i = 0; i < TILES; i++)
		printf("tile %d: %d squared is %d\n", i, memory->input[i][0][0],
		       memory->output[i][SIDE - 1][SIDE - 1]);

	npurt_job_destroy(job);
	npurt_queue_destroy(multiplier);
	npurt_queue_destroy(fetcher);
	npurt_cmdbuf_destroy(multiply);
	npurt_cmdbuf_destroy(fetch);
	npurt_buffer_destroy(buffer);
	npurt_device_close(device);
	return EXIT_SUCCESS;
}
