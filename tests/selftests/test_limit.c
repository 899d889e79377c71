// SPDX-License-Identifier: MIT
/* What one user can hold, and who is charged for it. */
#include <sys/stat.h>

#include "fixture.h"

#define MIB (1ULL << 20)
/* What one last-level page table maps. */
#define TABLE_SPAN (2 * MIB)
#define CGROUP "/sys/fs/cgroup/npu-test"

/* The fixture's client is root's, and the one that this opens counts against another user. */
static void open_as_nobody(struct client *client)
{
	if (setresuid(NOBODY, 0, 0))
		_exit(EXIT_FAILURE);
	client_open(client);
}

static bool become_root(void)
{
	return !setresuid(0, 0, 0);
}

NPU_TEST(buffers_are_limited_over_all_files)
{
	struct client first, second;
	uint32_t handle;

	set_parameter("max_pinned_mb", 4);
	open_as_nobody(&first);
	open_as_nobody(&second);
	handle = make_handle(&first, 3 * MIB);
	EXPECT_EQ(-EDQUOT, npu(&second, BO_CREATE, bo_create, MIB));

	/* A binding keeps the buffer, and so the charge. */
	ASSERT_EQ(0, bind_at(&first, handle, 0, PAGE, 0));
	ASSERT_EQ(0, drmCloseBufferHandle(first.fd, handle));
	EXPECT_EQ(-EDQUOT, npu(&second, BO_CREATE, bo_create, MIB));
	ASSERT_EQ(0, npu(&first, VM_UNBIND, vm_unbind, first.vm, 0, 0, PAGE));
	EXPECT_EQ(0, npu(&second, BO_CREATE, bo_create, 3 * MIB));

	ASSERT_TRUE(become_root());
	EXPECT_EQ(0, npu(C, BO_CREATE, bo_create, 3 * MIB));
}

NPU_TEST(by_default_a_user_gets_half_of_the_memory)
{
	uint64_t half = sysconf(_SC_PHYS_PAGES) / 2 * PAGE;

	EXPECT_EQ(-EDQUOT, npu(C, BO_CREATE, bo_create, half));
	EXPECT_EQ(0, npu(C, BO_CREATE, bo_create, half - MIB));
}

NPU_TEST(bindings_are_limited_over_all_files)
{
	struct client first, second;

	/* Each client starts with two. */
	set_parameter("max_bindings", 5);
	open_as_nobody(&first);
	open_as_nobody(&second);
	EXPECT_EQ(0, bind_at(&first, first.data.handle, 0, PAGE, 0));
	EXPECT_EQ(-EDQUOT, bind_at(&second, second.data.handle, 0, PAGE, 0));
	EXPECT_EQ(0, bind_at(C, C->data.handle, 0, PAGE, 0));
	client_close(&first);
	EXPECT_EQ(0, bind_at(&second, second.data.handle, 0, PAGE, 0));
}

NPU_TEST(page_tables_are_limited_and_a_refused_binding_leaves_none)
{
	struct client user;
	uint32_t wide;

	/* A client starts with a root, two tables on the way down, and two last ones. */
	set_parameter("max_tables", 7);
	open_as_nobody(&user);
	wide = make_handle(&user, 3 * TABLE_SPAN);
	EXPECT_EQ(-EDQUOT, bind_at(&user, wide, 0, 3 * TABLE_SPAN, 0));
	EXPECT_EQ(-EDQUOT, bind_at(&user, wide, 1ULL << 47, PAGE, 0));
	EXPECT_EQ(-EIO, run(&user, user.queue, job_of(&user, copy(0, DATA, 8))));

	EXPECT_EQ(0, bind_at(&user, wide, 0, 2 * TABLE_SPAN, 0));
	EXPECT_EQ(-EDQUOT, npu(&user, VM_CREATE, vm_create, 0));
	EXPECT_TRUE(works(&user));
}

NPU_TEST(queues_are_limited_over_all_files)
{
	struct client first, second;

	set_parameter("max_queues", 2);
	open_as_nobody(&first);
	open_as_nobody(&second);
	EXPECT_EQ(-EDQUOT, npu(&second, QUEUE_CREATE, queue_create, 0));
	ASSERT_EQ(0, npu(&first, QUEUE_DESTROY, queue_destroy, first.queue));
	EXPECT_EQ(0, npu(&second, QUEUE_CREATE, queue_create, 0));
}

/* On the small device, where the queues with host events alone could take most of them. */
NPU_TEST(one_user_cannot_take_every_hardware_queue)
{
	struct client hogs[3], victim;

	ASSERT_EQ(0, setresuid(NOBODY, 0, 0));
	for (int i = 0; i < 3; i++)
		client_open_device(&hogs[i], 1);
	while (!npu(&hogs[0], QUEUE_CREATE, queue_create, DRM_NPU_QUEUE_HOST_EVENTS))
		continue;
	for (unsigned int i = 0; i < 3 * hogs[0].info.hw_queues; i++)
		close_gate(&hogs[i % 3], make_syncobj(&hogs[i % 3]), 0);
	ASSERT_EQ(1, submit(&hogs[0], hogs[0].queue, copy_job(&hogs[0])));

	ASSERT_TRUE(become_root());
	client_open_device(&victim, 1);
	EXPECT_EQ(0, run(&victim, make_host_queue(&victim), job_of(&victim, noop())));
	EXPECT_TRUE(works(&victim));
	EXPECT_FALSE(copied(&hogs[0], 0));
}

NPU_TEST(with_every_hardware_queue_taken_a_job_waits_its_turn)
{
	struct client hogs[4], victim;
	uint32_t gate = 0;

	for (int i = 0; i < 4; i++) {
		ASSERT_EQ(0, setresuid(NOBODY - i, 0, 0));
		client_open_device(&hogs[i], 1);
		for (unsigned int n = 0; n < hogs[i].info.hw_queues / 4; n++)
			gate = close_gate(&hogs[i], make_syncobj(&hogs[i]), 0);
	}
	ASSERT_TRUE(become_root());
	client_open_device(&victim, 1);
	ASSERT_EQ(1, submit(&victim, victim.queue, copy_job(&victim)));
	EXPECT_FALSE(copied(&victim, 100));
	ASSERT_EQ(0, open_gate(&hogs[3], gate));
	EXPECT_EQ(0, wait_job(&victim, victim.queue, 1, PATIENCE_MS));
}

NPU_TEST(pending_jobs_are_limited_over_all_queues)
{
	struct drm_npu_job jobs[3];
	struct client user;
	uint32_t blocked;

	set_parameter("max_jobs", 4);
	open_as_nobody(&user);
	blocked = make_host_queue(&user);
	jobs[0] = job_of(&user, wait_event(1));
	jobs[1] = jobs[2] = copy_job(&user);
	ASSERT_EQ(1, submit_batch(&user, blocked, jobs, 3));
	EXPECT_EQ(-EDQUOT, submit_batch(&user, user.queue, jobs + 1, 2));
	EXPECT_FALSE(copied(&user, 50));
	EXPECT_EQ(0, run(&user, user.queue, jobs[1]));

	ASSERT_EQ(0, npu(&user, EVENT_SIGNAL, event_signal, blocked, 0, 1));
	ASSERT_EQ(0, wait_job(&user, blocked, 3, PATIENCE_MS));
	EXPECT_EQ(2, submit_batch(&user, user.queue, jobs + 1, 2));
}

static bool enter_cgroup(const char *limit)
{
	rmdir(CGROUP);
	return !write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory") &&
	       !mkdir(CGROUP, 0755) && !write_text(CGROUP "/memory.max", limit) &&
	       !write_text(CGROUP "/cgroup.procs", "0");
}

/* The counts are batched, and so a little behind. */
static bool is_charged(const char *kind, long long bytes)
{
	return eventually(number_after(CGROUP "/memory.stat", text("\n%s ", kind)) >
			  bytes * 9 / 10);
}

NPU_TEST(buffers_and_page_tables_are_charged_to_the_cgroup)
{
	const unsigned int tables = 1024;

	ASSERT_TRUE(enter_cgroup("max"));
	ASSERT_EQ(0, bind_at(C, make_handle(C, 16 * MIB), UNMAPPED, PAGE, 0));
	EXPECT_TRUE(is_charged("shmem", 16 * MIB));

	for (uint64_t i = 0; i < tables; i++)
		ASSERT_EQ(0, bind_at(C, C->data.handle, (1ULL << 32) + i * TABLE_SPAN, PAGE, 0));
	EXPECT_TRUE(is_charged("kernel", tables * PAGE));
}

static int bind_past_the_cgroup_limit(struct client *client)
{
	return !enter_cgroup("8M") ||
	       bind_at(client, make_handle(client, 32 * MIB), UNMAPPED, PAGE, 0) != -ENOMEM;
}

NPU_TEST(the_limit_of_a_cgroup_holds)
{
	int status = exit_status(spawn(bind_past_the_cgroup_limit));

	EXPECT_TRUE(!status || status == SIGKILL);
	EXPECT_GT(number_after(CGROUP "/memory.events", "max "), 0);
	EXPECT_TRUE(works(C));
}

TEST_HARNESS_MAIN
