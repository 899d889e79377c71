// SPDX-License-Identifier: MIT
/* Jobs that fail through their own fault. */
#include "fixture.h"

static int write_to_unmapped(struct client *client)
{
	int ret = run(client, client->queue,
		      job_of(client, noop(), copy(UNMAPPED + 0x123, DATA, 8)));
	const struct drm_npu_result *result = &client->result;

	return ret != -EIO || result->status != DRM_NPU_STATUS_FAULT ||
	       result->error != NPU_ERR_DMA_FAULT || result->address != UNMAPPED + 0x123 ||
	       result->detail != (NPU_FAULT_WRITE | NPU_FAULT_UNMAPPED) || result->offset != 32;
}

static int run_normally(struct client *client)
{
	return run(client, client->queue, copy_job(client)) || !copied(client, 0);
}

NPU_TEST(an_unmapped_write_fails_with_its_address_and_the_next_process_runs)
{
	EXPECT_EQ(0, exit_status(spawn(write_to_unmapped)));
	EXPECT_EQ(0, exit_status(spawn(run_normally)));
}

NPU_TEST(a_fault_kills_its_queue_and_nothing_else)
{
	const struct drm_npu_job jobs[] = { job_of(C, noop()), job_of(C, copy(CODE, DATA, 8)),
					    copy_job(C) };
	struct drm_npu_queue_query query = { .queue = C->queue };

	ASSERT_EQ(1, submit_batch(C, C->queue, jobs, 3));
	EXPECT_EQ(-EIO, wait_job(C, C->queue, 3, PATIENCE_MS));
	EXPECT_EQ(DRM_NPU_STATUS_CANCELLED, C->result.status);
	EXPECT_EQ(-EIO, wait_job(C, C->queue, 2, 0));
	EXPECT_EQ(NPU_FAULT_WRITE | NPU_FAULT_READ_ONLY, C->result.detail);
	EXPECT_EQ(0, wait_job(C, C->queue, 1, 0));
	EXPECT_FALSE(copied(C, 0));
	EXPECT_EQ(-ECANCELED, submit(C, C->queue, jobs[2]));

	ASSERT_EQ(0, call(C, DRM_IOCTL_NPU_QUEUE_QUERY, &query));
	EXPECT_EQ(1, query.completed);
	EXPECT_EQ(DRM_NPU_STATUS_FAULT, query.cause.status);
	EXPECT_EQ(CODE, query.cause.address);

	EXPECT_EQ(0, run(C, make_default_queue(C), jobs[2]));
	EXPECT_TRUE(copied(C, 0));
}

NPU_TEST(a_job_cannot_run_a_privileged_descriptor)
{
	const struct npu_desc_call inner = { .header = { .opcode = NPU_OP_CALL, .size = 2 } };

	EXPECT_EQ(-EIO, run(C, C->queue, make_job(C, &inner, sizeof(inner))));
	EXPECT_EQ(NPU_ERR_PRIVILEGED, C->result.error);
}

NPU_TEST(a_budget_counts_only_the_job_itself)
{
	uint32_t hog = make_queue(C, (struct drm_npu_queue_create){ .budget_ms = 300 });

	ASSERT_EQ(1, submit(C, hog, endless_job(C)));
	ASSERT_EQ(1, submit(C, C->queue, endless_job(C)));
	EXPECT_EQ(-EIO, wait_job(C, hog, 1, PATIENCE_MS));
	EXPECT_EQ(NPU_ERR_TIMEOUT, C->result.error);
	EXPECT_GT(C->result.busy_ns, 300000000);
	EXPECT_EQ(-ETIME, wait_job(C, C->queue, 1, 0));
}

TEST_HARNESS_MAIN
