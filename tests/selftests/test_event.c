// SPDX-License-Identifier: MIT
/* The event ioctls, on both kinds of queue. */
#include "fixture.h"

static int signal_event(struct client *client, uint32_t queue, uint32_t event)
{
	return npu(client, EVENT_SIGNAL, event_signal, .queue = queue, .event = event);
}

static uint32_t make_polled_queue(struct client *client, uint32_t flags, struct pollfd *watch)
{
	*watch = (struct pollfd){ eventfd(0, EFD_NONBLOCK), POLLIN, 0 };
	return make_queue(client,
			  (struct drm_npu_queue_create){ .flags = flags | DRM_NPU_QUEUE_EVENTFD,
							 .eventfd = watch->fd });
}

NPU_TEST(a_job_blocks_until_the_host_signals)
{
	/* A budget far shorter than the wait, which being blocked must not use up. */
	uint32_t queue =
		make_queue(C, (struct drm_npu_queue_create){ .flags = DRM_NPU_QUEUE_HOST_EVENTS,
							     .budget_ms = 100 });

	ASSERT_EQ(1, submit(C, queue, job_of(C, wait_event(65535), copy(COPY, DATA, 8))));
	ASSERT_EQ(0, signal_event(C, queue, 65534));
	EXPECT_EQ(-ETIME, wait_job(C, queue, 1, 600));
	EXPECT_FALSE(copied(C, 0));
	EXPECT_EQ(0, run(C, C->queue, job_of(C, noop())));

	ASSERT_EQ(0, signal_event(C, queue, 65535));
	EXPECT_EQ(0, wait_job(C, queue, 1, PATIENCE_MS));
	EXPECT_TRUE(copied(C, 0));
}

NPU_TEST(an_interrupt_wakes_poll_before_the_job_ends)
{
	struct pollfd watch;
	uint32_t queue = make_polled_queue(C, DRM_NPU_QUEUE_HOST_EVENTS, &watch);
	unsigned long interrupts = interrupt_count();
	eventfd_t count;

	EXPECT_EQ(0, poll(&watch, 1, 0));
	ASSERT_EQ(1,
		  submit(C, queue, job_of(C, copy(COPY, DATA, 8), raise_event(7), wait_event(8))));
	ASSERT_EQ(1, poll(&watch, 1, PATIENCE_MS));
	EXPECT_GT(interrupt_count(), interrupts);
	EXPECT_TRUE(copied(C, 0));
	EXPECT_EQ(7, take_event(C, queue, -1, 0));
	EXPECT_EQ(-ETIME, wait_job(C, queue, 1, 0));

	ASSERT_EQ(0, eventfd_read(watch.fd, &count));
	ASSERT_EQ(0, signal_event(C, queue, 8));
	ASSERT_EQ(1, poll(&watch, 1, PATIENCE_MS));
	EXPECT_EQ(0, wait_job(C, queue, 1, 0));
}

NPU_TEST(a_default_queue_raises_events_in_mid_job_too)
{
	struct pollfd watch;
	uint32_t queue = make_polled_queue(C, 0, &watch);
	struct drm_npu_job job = job_of(C, raise_event(3));

	job.size += endless_job(C).size;
	ASSERT_EQ(1, submit(C, queue, job));
	ASSERT_EQ(1, poll(&watch, 1, PATIENCE_MS));
	EXPECT_EQ(3, take_event(C, queue, 3, 0));
	EXPECT_EQ(-ETIME, wait_job(C, queue, 1, 0));
}

NPU_TEST(a_default_queue_never_waits_for_the_host)
{
	EXPECT_EQ(-EPERM, signal_event(C, C->queue, 1));
	ASSERT_EQ(0, run(C, C->queue, job_of(C, set_event(1), wait_event(1), set_event(42))));
	EXPECT_EQ(-EIO, run(C, C->queue, job_of(C, wait_event(42))));
	EXPECT_EQ(NPU_ERR_EVENT_DEADLOCK, C->result.error);
	EXPECT_EQ(42, C->result.detail);
}

NPU_TEST(host_events_last_from_job_to_job_until_reset)
{
	uint32_t queue = make_host_queue(C);

	ASSERT_EQ(0, signal_event(C, queue, 1));
	ASSERT_EQ(0, run(C, queue, job_of(C, set_event(2), raise_event(3))));
	EXPECT_EQ(0, run(C, queue, job_of(C, wait_event(1), wait_event(2))));

	ASSERT_EQ(0, npu(C, EVENT_RESET, event_reset, .queue = queue, .event = 3));
	EXPECT_EQ(-ETIME, take_event(C, queue, 3, 0));
	ASSERT_EQ(3, submit(C, queue, job_of(C, wait_event(3))));
	EXPECT_EQ(-ETIME, wait_job(C, queue, 3, 50));
}

NPU_TEST(a_new_host_queue_inherits_no_event)
{
	uint32_t queue;

	/* It takes over the hardware queue that was last given up. */
	ASSERT_EQ(0, run(C, C->queue, job_of(C, raise_event(9))));
	queue = make_host_queue(C);
	ASSERT_EQ(1, submit(C, queue, job_of(C, wait_event(9))));
	EXPECT_EQ(-ETIME, wait_job(C, queue, 1, 50));
	EXPECT_EQ(-ETIME, take_event(C, queue, -1, 0));
	EXPECT_EQ(9, take_event(C, C->queue, -1, 0));
}

NPU_TEST(raised_events_are_taken_once_and_cause_no_storm)
{
	unsigned long interrupts = interrupt_count();
	struct drm_npu_job job = job_of(C, set_event(1000));

	for (unsigned int i = 0; i < 2000; i++)
		job.size += job_of(C, raise_event(999 - i % 1000)).size;
	ASSERT_EQ(0, run(C, C->queue, job));
	EXPECT_LT(interrupt_count() - interrupts, 200);

	EXPECT_EQ(500, take_event(C, C->queue, 500, 0));
	for (int event = 0; event < 1000; event += 1 + (event == 499))
		ASSERT_EQ(event, take_event(C, C->queue, -1, 0));
	EXPECT_EQ(-ETIME, take_event(C, C->queue, -1, 10));
}

/* The job raises every event in turn, from one buffer that is bound again and again. */
NPU_TEST(a_flood_of_events_loses_none_and_is_masked)
{
	const uint64_t size = NPU_EVENT_COUNT * sizeof(union unit), rounds = 64;
	struct drm_npu_job job = { .vm = C->vm, .address = UNMAPPED, .size = rounds * size };
	struct buffer flood = make_buffer(C, size);
	unsigned long interrupts = interrupt_count();

	for (uint32_t event = 0; event < NPU_EVENT_COUNT; event++)
		((union unit *)flood.words)[event] = raise_event(event);
	for (uint64_t i = 0; i < rounds; i++)
		ASSERT_EQ(0, bind_at(C, flood.handle, UNMAPPED + i * size, size, 0));

	ASSERT_EQ(0, run(C, C->queue, job));
	EXPECT_LT(interrupt_count() - interrupts, 20);
	for (int event = 0; event < NPU_EVENT_COUNT; event += 257)
		ASSERT_EQ(event, take_event(C, C->queue, event, 0));
}

/* The fault's interrupt comes while most of the events are still on the device. */
NPU_TEST(a_flood_that_ends_in_a_fault_loses_neither)
{
	const uint32_t groups = NPU_EVENT_COUNT / NPU_EVENT_GROUP_SIZE;
	const uint64_t size = 2 * groups * sizeof(union unit);
	struct drm_npu_job job = { .vm = C->vm, .address = UNMAPPED, .size = size };
	struct buffer flood = make_buffer(C, size);
	union unit *units = (union unit *)flood.words;

	for (uint32_t i = 0; i < groups; i++)
		units[i] = raise_event(i * NPU_EVENT_GROUP_SIZE);
	units[groups] = copy(UNMAPPED + size, DATA, 8);
	ASSERT_EQ(0, bind_at(C, flood.handle, UNMAPPED, size, 0));

	ASSERT_EQ(-EIO, run(C, C->queue, job));
	EXPECT_EQ(NPU_ERR_DMA_FAULT, C->result.error);
	for (uint32_t i = 0; i < groups; i++)
		ASSERT_EQ(i * NPU_EVENT_GROUP_SIZE, take_event(C, C->queue, -1, 0));
}

NPU_TEST(a_full_host_queue_gives_eagain)
{
	struct drm_npu_job blocked = job_of(C, wait_event(1));
	uint32_t queue = make_host_queue(C);

	for (uint32_t i = 1; i <= C->info.max_pending_jobs; i++)
		ASSERT_EQ(i, submit(C, queue, blocked));
	EXPECT_EQ(-EAGAIN, submit(C, queue, blocked));

	ASSERT_EQ(0, signal_event(C, queue, 1));
	ASSERT_EQ(0, wait_job(C, queue, 1, PATIENCE_MS));
	EXPECT_EQ(C->info.max_pending_jobs + 1, submit(C, queue, blocked));
}

NPU_TEST(a_dead_queue_still_gives_what_it_raised)
{
	uint32_t queue = make_host_queue(C);

	ASSERT_EQ(-EIO, run(C, queue, job_of(C, raise_event(4), copy(UNMAPPED, DATA, 8))));
	EXPECT_EQ(4, take_event(C, queue, -1, 0));
	EXPECT_EQ(-ECANCELED, take_event(C, queue, -1, PATIENCE_MS));
	EXPECT_EQ(-ECANCELED, signal_event(C, queue, 1));
}

NPU_TEST(an_event_has_sixteen_bits)
{
	uint32_t queue = make_host_queue(C);

	EXPECT_EQ(-EINVAL, signal_event(C, queue, 65536));
	EXPECT_EQ(-EINVAL, npu(C, EVENT_RESET, event_reset, queue, .event = 65536));
	EXPECT_EQ(-EINVAL, take_event(C, queue, 65536, 0));
}

TEST_HARNESS_MAIN
