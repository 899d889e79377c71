// SPDX-License-Identifier: MIT
/* The ioctls that create, query and destroy queues, submit jobs and wait for them. */
#include <signal.h>

#include "fixture.h"

NPU_TEST(create_refuses)
{
	EXPECT_EQ(-EINVAL, npu(C, QUEUE_CREATE, queue_create, .priority = 3));
	EXPECT_EQ(-EINVAL,
		  npu(C, QUEUE_CREATE, queue_create, .budget_ms = C->info.max_budget_ms + 1));
	EXPECT_EQ(-EINVAL, npu(C, QUEUE_CREATE, queue_create, .eventfd = 1));
	EXPECT_EQ(-EBADF,
		  npu(C, QUEUE_CREATE, queue_create, DRM_NPU_QUEUE_EVENTFD, .eventfd = 999));
	EXPECT_EQ(-EINVAL,
		  npu(C, QUEUE_CREATE, queue_create, DRM_NPU_QUEUE_EVENTFD, .eventfd = C->fd));
}

NPU_TEST(high_priority_needs_privilege)
{
	EXPECT_EQ(0, npu(C, QUEUE_CREATE, queue_create, .priority = DRM_NPU_PRIORITY_HIGH));
	ASSERT_EQ(0, setuid(NOBODY));
	EXPECT_EQ(-EACCES, npu(C, QUEUE_CREATE, queue_create, .priority = DRM_NPU_PRIORITY_HIGH));
	EXPECT_EQ(0, npu(C, QUEUE_CREATE, queue_create, .priority = DRM_NPU_PRIORITY_LOW));
}

NPU_TEST(host_queues_are_capped_and_leave_a_reserve)
{
	uint32_t allowed = C->info.hw_queues - (C->info.hw_queues + 3) / 4, total = 0;

	for (uid_t user = 1; user <= 8; user++) {
		uint32_t own = 0;

		ASSERT_EQ(0, setresuid(user, 0, 0));
		while (!npu(C, QUEUE_CREATE, queue_create, DRM_NPU_QUEUE_HOST_EVENTS))
			own++;
		EXPECT_EQ(EBUSY, errno);
		EXPECT_EQ(allowed - total < 8 ? allowed - total : 8, own);
		total += own;
	}
	EXPECT_EQ(0, run(C, C->queue, copy_job(C)));
}

NPU_TEST(a_destroyed_queue_is_gone)
{
	EXPECT_EQ(0, npu(C, QUEUE_DESTROY, queue_destroy, C->queue));
	EXPECT_EQ(-ENOENT, npu(C, QUEUE_DESTROY, queue_destroy, C->queue));
	EXPECT_EQ(-ENOENT, npu(C, QUEUE_QUERY, queue_query, C->queue));
	EXPECT_EQ(-ENOENT, submit(C, C->queue, copy_job(C)));
}

NPU_TEST(destroy_stops_a_running_job)
{
	ASSERT_EQ(1, submit(C, C->queue, endless_job(C)));
	ASSERT_TRUE(copied(C, PATIENCE_MS));
	ASSERT_EQ(0, npu(C, QUEUE_DESTROY, queue_destroy, C->queue));
	uncopy(C);
	EXPECT_FALSE(copied(C, 50));
}

NPU_TEST(a_batch_runs_in_order)
{
	struct drm_npu_queue_query query = { .queue = C->queue };
	struct drm_npu_job jobs[100];

	for (size_t i = 0; i < 100; i++)
		jobs[i] = job_of(C, copy(DATA + 8 * (i + 1), DATA + 8 * i, 8));
	ASSERT_EQ(1, submit_batch(C, C->queue, jobs, 100));
	ASSERT_EQ(0, wait_job(C, C->queue, 100, PATIENCE_MS));
	EXPECT_EQ(PATTERN, C->data.words[100]);
	EXPECT_EQ(2, C->result.cycles);

	ASSERT_EQ(0, call(C, DRM_IOCTL_NPU_QUEUE_QUERY, &query));
	EXPECT_EQ(100, query.submitted);
	EXPECT_EQ(100, query.completed);
	EXPECT_EQ(DRM_NPU_STATUS_OK, query.cause.status);
}

NPU_TEST(submit_refuses_the_whole_batch)
{
	struct drm_npu_job good = copy_job(C),
			   bad[7] = { good, good, good, good, good, good, good };

	bad[0].flags = 1;
	bad[1].pad = 1;
	bad[2].size = 0;
	bad[3].size = 40;
	bad[4].address += 8;
	bad[5].address = 1ULL << 48;
	bad[6].address = -32ULL;
	for (size_t i = 0; i < 7; i++)
		EXPECT_EQ(-EINVAL,
			  submit_batch(C, C->queue, (struct drm_npu_job[]){ good, bad[i] }, 2));

	EXPECT_EQ(-EINVAL, submit_batch(C, C->queue, &good, 0));
	EXPECT_EQ(-EINVAL, submit_batch(C, C->queue, &good, C->info.max_pending_jobs + 1));
	EXPECT_EQ(1, submit(C, C->queue, job_of(C, noop())));
	EXPECT_EQ(0, wait_job(C, C->queue, 1, PATIENCE_MS));
	EXPECT_FALSE(copied(C, 0));
}

NPU_TEST(array_elements_can_grow)
{
	struct {
		struct drm_npu_job job;
		uint64_t later;
	} longer[2] = { { job_of(C, noop()), 0 }, { copy_job(C), 1 } };
	struct drm_npu_array jobs = { sizeof(longer[0]), 2, (uintptr_t)longer };

	EXPECT_EQ(-E2BIG, npu(C, SUBMIT, submit, C->queue, .jobs = jobs));
	longer[1].later = 0;
	ASSERT_EQ(0, npu(C, SUBMIT, submit, C->queue, .jobs = jobs));
	EXPECT_EQ(0, wait_job(C, C->queue, 2, PATIENCE_MS));
	EXPECT_TRUE(copied(C, 0));

	jobs.stride = sizeof(struct drm_npu_job) - 8;
	EXPECT_EQ(-EINVAL, npu(C, SUBMIT, submit, C->queue, .jobs = jobs));
}

NPU_TEST(job_wait_refuses_and_times_out)
{
	ASSERT_EQ(1, submit(C, C->queue, endless_job(C)));
	EXPECT_EQ(-EINVAL, wait_job(C, C->queue, 0, 0));
	EXPECT_EQ(-EINVAL, wait_job(C, C->queue, 2, 0));
	EXPECT_EQ(-ETIME,
		  npu(C, JOB_WAIT, job_wait, C->queue, .seqno = 1, .deadline_ns = INT64_MIN));
	EXPECT_EQ(-ETIME, wait_job(C, C->queue, 1, 20));
}

NPU_TEST(results_are_kept_for_a_while)
{
	struct drm_npu_job job = job_of(C, noop());
	uint32_t kept = C->info.max_pending_jobs;

	for (uint32_t i = 1; i <= 3 * kept; i++)
		ASSERT_EQ(i, submit(C, C->queue, job));
	ASSERT_EQ(0, wait_job(C, C->queue, 3 * kept, PATIENCE_MS));
	EXPECT_EQ(0, wait_job(C, C->queue, 2 * kept + 1, 0));
	EXPECT_EQ(-ESTALE, wait_job(C, C->queue, 2 * kept, 0));
}

static void ignore_signal(int number)
{
}

NPU_TEST(a_full_queue_blocks_or_says_so)
{
	struct drm_npu_job endless = endless_job(C);

	for (uint32_t i = 1; i <= C->info.max_pending_jobs; i++)
		ASSERT_EQ(i, submit(C, C->queue, endless));

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore_signal }, NULL);
	ualarm(50000, 50000);
	EXPECT_EQ(-EINTR, submit(C, C->queue, endless));
	ualarm(0, 0);

	fcntl(C->fd, F_SETFL, O_NONBLOCK);
	EXPECT_EQ(-EAGAIN, submit(C, C->queue, endless));
}

NPU_TEST(more_queues_than_the_device_has_all_run)
{
	uint32_t count = C->info.hw_queues + 8, queues[NPU_MAX_QUEUES + 8];
	struct drm_npu_job endless = endless_job(C);

	/* Those that find no hardware queue free get one as the budgets of the first run out. */
	for (uint32_t i = 0; i < count; i++) {
		queues[i] = make_queue(C, (struct drm_npu_queue_create){ .budget_ms = 20 });
		ASSERT_EQ(1, submit(C, queues[i], endless));
	}
	EXPECT_EQ(0, run(C, C->queue, job_of(C, noop())));
	for (uint32_t i = 0; i < count; i++) {
		EXPECT_EQ(-EIO, wait_job(C, queues[i], 1, PATIENCE_MS));
		EXPECT_EQ(NPU_ERR_TIMEOUT, C->result.error);
	}
}

NPU_TEST(one_client_cannot_take_every_hardware_queue)
{
	struct drm_npu_queue_create longest = { .budget_ms = C->info.max_budget_ms };
	struct drm_npu_job endless = endless_job(C);
	struct client other;

	for (uint32_t i = 0; i < C->info.hw_queues; i++)
		ASSERT_EQ(1, submit(C, make_queue(C, longest), endless));
	client_open(&other);
	EXPECT_EQ(0, run(&other, other.queue, copy_job(&other)));
	client_close(&other);
}

NPU_TEST(an_idle_queue_holds_no_hardware_queue)
{
	struct drm_npu_job job = job_of(C, noop());

	for (uint32_t i = 0; i < 2 * C->info.hw_queues; i++)
		ASSERT_EQ(0, run(C, make_default_queue(C), job));
}

TEST_HARNESS_MAIN
