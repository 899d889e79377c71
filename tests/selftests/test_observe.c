// SPDX-License-Identifier: MIT
/* What the driver shows of itself: fdinfo, tracepoints and devcoredumps. */
#include <drm/npu_coredump.h>

#include "fixture.h"
#include "foreign.h"

#define TRACING "/sys/kernel/tracing/"
#define DUMP "/sys/class/devcoredump/devcd*/data"

static long long usage(const struct client *client, const char *key)
{
	return number_after(text("/proc/self/fdinfo/%d", client->fd), text("drm-%s:\t", key));
}

NPU_TEST(fdinfo_counts_the_time_and_cycles_of_its_own_file)
{
	uint64_t busy_ns = 0, cycles = 0;
	struct client idle;

	client_open(&idle);
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, run(C, make_default_queue(C), copy_job(C)));
		busy_ns += C->result.busy_ns;
		cycles += C->result.cycles;
	}
	ASSERT_GT(cycles, 0);
	EXPECT_EQ(busy_ns, usage(C, "engine-npu"));
	EXPECT_EQ(cycles, usage(C, "cycles-npu"));
	EXPECT_EQ(0, usage(&idle, "engine-npu"));
	EXPECT_NE(usage(&idle, "client-id"), usage(C, "client-id"));
}

NPU_TEST(fdinfo_shows_a_job_that_has_not_ended)
{
	ASSERT_EQ(1, submit(C, C->queue, endless_job(C)));
	EXPECT_TRUE(eventually(usage(C, "engine-npu") > 0));
}

/* The client starts with 80 KiB, all of it resident. */
NPU_TEST(fdinfo_counts_memory)
{
	uint32_t handle = make_handle(C, 5 * PAGE);

	EXPECT_EQ(100, usage(C, "total-memory"));
	EXPECT_EQ(80, usage(C, "resident-memory"));
	EXPECT_EQ(0, usage(C, "shared-memory"));
	ASSERT_EQ(0, bind_at(C, handle, 0, PAGE, 0));
	dma_buf_export(C->fd, handle, PAGE);
	EXPECT_EQ(100, usage(C, "resident-memory"));
	EXPECT_EQ(20, usage(C, "shared-memory"));
}

/* With the same budget, the three jobs end in the order of their shares. */
NPU_TEST(priority_decides_who_ends_first)
{
	static const uint32_t slowest_first[] = { DRM_NPU_PRIORITY_LOW, DRM_NPU_PRIORITY_NORMAL,
						  DRM_NPU_PRIORITY_HIGH };
	struct drm_npu_job job = endless_job(C);
	uint32_t queues[3];

	for (int i = 0; i < 3; i++)
		queues[i] = make_queue(C,
				       (struct drm_npu_queue_create){ 0, slowest_first[i], 1000 });
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(1, submit(C, queues[i], job));
	for (int i = 2; i > 0; i--) {
		EXPECT_EQ(-EIO, wait_job(C, queues[i], 1, PATIENCE_MS));
		EXPECT_EQ(-ETIME, wait_job(C, queues[i - 1], 1, 0));
	}
}

NPU_TEST(tracepoints_follow_a_job)
{
	static const char *const wanted[] = {
		"npu_vm_bind: ",    " address=0x5000 size=0x1000\n",
		"npu_job_submit: ", " seqno=1 address=0x20000000 size=32\n",
		"npu_job_issue: ",  " seqno=1 device=",
		"npu_job_retire: ", " seqno=1 status=ok ",
		"npu_vm_unbind: ",  " address=0x5000 size=0x1000\n",
		"npu_queue_kill: ", " seqno=2 status=fault error=3 address=0x5000 ",
		"npu_job_retire: ", " seqno=2 status=fault ",
		"state=stopped\n",  "state=running\n",
	};
	struct drm_npu_job job = job_of(C, copy(0x5000, DATA, 8));
	const char *at;

	ASSERT_EQ(0, write_text(TRACING "trace", "\n"));
	ASSERT_EQ(0, write_text(TRACING "events/npu/enable", "1"));
	EXPECT_EQ(0, bind_at(C, C->data.handle, 0x5000, PAGE, 0));
	EXPECT_EQ(0, run(C, C->queue, job));
	EXPECT_EQ(0, npu(C, VM_UNBIND, vm_unbind, C->vm, 0, 0x5000, PAGE));
	EXPECT_EQ(-EIO, run(C, C->queue, job));
	EXPECT_EQ(0, write_text(device_file(0, "reset"), "1"));
	ASSERT_EQ(0, write_text(TRACING "events/npu/enable", "0"));

	at = read_text(TRACING "trace");
	for (size_t i = 0; i < sizeof(wanted) / sizeof(wanted[0]); i++) {
		at = strstr(at, wanted[i]);
		ASSERT_NE(NULL, at) TH_LOG("no '%s' in %s", wanted[i], read_text(TRACING "trace"));
	}
}

/* That of a client with its two usual bindings. */
struct dump {
	struct npu_coredump header;
	struct npu_coredump_binding bindings[2];
	union unit job[3];
};

/* Gives its size. */
static ssize_t read_dump(struct dump *dump)
{
	int fd = eventually(find_path(DUMP)) ? open(find_path(DUMP), O_RDONLY | O_CLOEXEC) : -1;

	return read(fd, dump, sizeof(*dump));
}

/* Sleeping and waking reset every hardware queue, and would use up an injected fault. */
static void keep_awake(struct client *client)
{
	make_host_queue(client);
}

NPU_TEST(a_hang_leaves_a_devcoredump)
{
	const union unit job[] = { noop(), copy(COPY, DATA, 8) };
	struct dump dump;

	set_parameter("hang_ms", 1000);
	ASSERT_EQ(0, run(C, C->queue, job_of(C, noop())));
	inject("hang", 1);
	ASSERT_EQ(-EIO, run(C, C->queue, make_job(C, job, sizeof(job))));

	ASSERT_EQ(offsetof(struct dump, job[2]), read_dump(&dump));
	EXPECT_STREQ(NPU_COREDUMP_MAGIC, dump.header.magic);
	EXPECT_STREQ("test_observe", dump.header.comm);
	EXPECT_EQ(getpid(), dump.header.pid);
	EXPECT_EQ(0, dump.header.flags);
	EXPECT_EQ(DRM_NPU_STATUS_HUNG, dump.header.status);
	EXPECT_EQ(2, dump.header.job_seqno);
	EXPECT_EQ(CODE + NPU_DESC_UNIT, dump.header.job_address);
	EXPECT_EQ(NPU_STATUS_BUSY, dump.header.registers[NPU_REG_STATUS / 4]);
	EXPECT_EQ(DATA_SIZE, dump.bindings[0].size);
	EXPECT_EQ(CODE, dump.bindings[1].address);
	EXPECT_EQ(NPU_COREDUMP_READ_ONLY, dump.bindings[1].flags);
	EXPECT_EQ(0, memcmp(C->code.words + NPU_DESC_UNIT / 8, (uint8_t *)dump.job, sizeof(job)));
}

NPU_TEST(a_mistake_of_the_user_leaves_none_but_an_ignored_reset_does)
{
	struct drm_npu_job job = job_of(C, copy(UNMAPPED, DATA, 8));
	struct dump dump;

	keep_awake(C);
	ASSERT_EQ(-EIO, run(C, C->queue, job));
	usleep(200000);
	EXPECT_EQ(NULL, find_path(DUMP));

	inject("ignore-reset", 1);
	ASSERT_EQ(-EIO, run(C, make_default_queue(C), job));
	ASSERT_EQ(offsetof(struct dump, job[1]), read_dump(&dump));
	EXPECT_EQ(NPU_COREDUMP_IGNORED_RESET, dump.header.flags);
	EXPECT_EQ(UNMAPPED, dump.header.address);
}

NPU_TEST(the_dump_of_a_hang_says_that_the_reset_was_ignored_too)
{
	struct dump dump;

	set_parameter("hang_ms", 1000);
	keep_awake(C);
	inject("hang", 1);
	inject("ignore-reset", 1);
	ASSERT_EQ(1, submit(C, C->queue, copy_job(C)));
	ASSERT_EQ(-EIO, wait_job(C, C->queue, 1, PATIENCE_MS));
	ASSERT_EQ(offsetof(struct dump, job[1]), read_dump(&dump));
	EXPECT_EQ(DRM_NPU_STATUS_HUNG, dump.header.status);
	EXPECT_EQ(NPU_COREDUMP_IGNORED_RESET, dump.header.flags);
}

TEST_HARNESS_MAIN
