// SPDX-License-Identifier: MIT
/* Syncobjs in and out of a submit. */
#include <linux/sync_file.h>
#include <sys/ioctl.h>

#include "fixture.h"

#define SIGNAL DRM_NPU_SYNC_SIGNAL

/* Gives a point a fence that signals only when the queue that this returns is destroyed. */
static uint32_t close_gate(struct client *client, uint32_t syncobj, uint64_t point)
{
	const struct npu_desc_nd spin = endless_copy(DATA + 16, DATA + 8);
	const struct drm_npu_sync out = { syncobj, SIGNAL, point };
	uint32_t queue = make_queue(client, (struct drm_npu_queue_create){
						    .budget_ms = client->info.max_budget_ms });

	submit(client, queue, with_syncs(make_job(client, &spin, sizeof(spin)), &out, 1));
	return queue;
}

static int open_gate(struct client *client, uint32_t gate)
{
	return npu(client, QUEUE_DESTROY, queue_destroy, gate);
}

NPU_TEST(a_job_waits_for_a_point_and_signals_another)
{
	/* Beyond 32 bits, which the scheduler's own helper would cut off. */
	const uint64_t point = 5ULL << 32;
	uint32_t in = make_syncobj(C), out = make_syncobj(C), gate;
	const struct drm_npu_sync syncs[] = { { in, 0, point }, { out, SIGNAL, 7 } };

	ASSERT_EQ(0, drmSyncobjTimelineSignal(C->fd, &in, &(uint64_t){ 1 }, 1));
	gate = close_gate(C, in, point);
	ASSERT_EQ(1, submit(C, C->queue, with_syncs(copy_job(C), syncs, 2)));
	EXPECT_EQ(-ETIME, wait_point(C, out, 7, 50));
	EXPECT_FALSE(copied(C, 0));

	/* The gate's job is cancelled, and a syncobj carries no result. */
	ASSERT_EQ(0, open_gate(C, gate));
	EXPECT_EQ(0, wait_point(C, out, 7, PATIENCE_MS));
	EXPECT_TRUE(copied(C, 0));
	EXPECT_EQ(0, wait_job(C, C->queue, 1, 0));
}

NPU_TEST(binary_syncobjs_work_too)
{
	uint32_t syncobj = make_syncobj(C), gate = close_gate(C, syncobj, 0);
	const struct drm_npu_sync syncs[] = { { syncobj, SIGNAL, 0 }, { syncobj, 0, 0 } };

	ASSERT_EQ(1, submit(C, C->queue, with_syncs(copy_job(C), syncs, 2)));
	EXPECT_FALSE(copied(C, 50));
	ASSERT_EQ(0, open_gate(C, gate));
	EXPECT_EQ(0, wait_point(C, syncobj, 0, PATIENCE_MS));
	EXPECT_TRUE(copied(C, 0));
}

NPU_TEST(a_point_of_the_same_batch_includes_the_earlier_ones)
{
	uint32_t timeline = make_syncobj(C), gate = close_gate(C, timeline, 1);
	const struct drm_npu_sync signal = { timeline, SIGNAL, 2 }, wait = { timeline, 0, 2 };
	const struct drm_npu_job jobs[] = { with_syncs(job_of(C, noop()), &signal, 1),
					    with_syncs(copy_job(C), &wait, 1) };

	ASSERT_EQ(1, submit_batch(C, C->queue, jobs, 2));
	EXPECT_EQ(0, wait_job(C, C->queue, 1, PATIENCE_MS));
	EXPECT_FALSE(copied(C, 50));
	ASSERT_EQ(0, open_gate(C, gate));
	EXPECT_EQ(0, wait_job(C, C->queue, 2, PATIENCE_MS));
}

NPU_TEST(bad_syncs_are_refused_and_signal_nothing)
{
	uint32_t empty = make_syncobj(C), out = make_syncobj(C);
	const struct {
		struct drm_npu_sync sync;
		int error;
	} cases[] = {
		{ { 999, 0, 0 }, -ENOENT },   { { 999, SIGNAL, 1 }, -ENOENT },
		{ { empty, 2, 0 }, -EINVAL }, { { empty, 0, 0 }, -EINVAL },
		{ { empty, 0, 1 }, -EINVAL },
	};
	struct drm_npu_sync syncs[2] = { { out, SIGNAL, 1 } };
	struct drm_npu_job job = copy_job(C);

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		syncs[1] = cases[i].sync;
		EXPECT_EQ(cases[i].error, submit(C, C->queue, with_syncs(job, syncs, 2)));
	}
	EXPECT_EQ(-EFAULT, submit(C, C->queue, with_syncs(job, NULL, 1)));
	EXPECT_EQ(-EINVAL, submit(C, C->queue, with_syncs(job, syncs, C->info.max_syncs + 1)));
	EXPECT_EQ(-EINVAL, submit(C, make_host_queue(C), with_syncs(job, syncs, 1)));
	EXPECT_EQ(-EINVAL, wait_point(C, out, 1, 0));
}

NPU_TEST(a_cancelled_job_signals_only_after_what_it_waited_for)
{
	uint32_t in = make_syncobj(C), out = make_syncobj(C), gate = close_gate(C, in, 1);
	const struct drm_npu_sync syncs[] = { { in, 0, 1 }, { out, SIGNAL, 1 } };

	ASSERT_EQ(1, submit(C, C->queue, with_syncs(copy_job(C), syncs, 2)));
	ASSERT_EQ(0, npu(C, QUEUE_DESTROY, queue_destroy, C->queue));
	EXPECT_EQ(-ETIME, wait_point(C, out, 1, 50));
	ASSERT_EQ(0, open_gate(C, gate));
	EXPECT_EQ(0, wait_point(C, out, 1, PATIENCE_MS));
	EXPECT_FALSE(copied(C, 0));
}

NPU_TEST(a_sync_file_outlives_its_queue_and_client)
{
	struct sync_fence_info fence = { 0 };
	struct sync_file_info info = { .num_fences = 1, .sync_fence_info = (uintptr_t)&fence };
	struct client other;
	uint32_t syncobj;
	int file;

	client_open(&other);
	syncobj = make_syncobj(&other);
	close_gate(&other, syncobj, 0);
	ASSERT_EQ(0, drmSyncobjExportSyncFile(other.fd, syncobj, &file));
	client_close(&other);

	ASSERT_EQ(1, poll(&(struct pollfd){ file, POLLIN }, 1, PATIENCE_MS));
	usleep(100000);
	ASSERT_EQ(0, ioctl(file, SYNC_IOC_FILE_INFO, &info));
	EXPECT_EQ(-ECANCELED, fence.status);
	close(file);
}

TEST_HARNESS_MAIN
