// SPDX-License-Identifier: MIT
/* What happens when a job, a process or the device goes away badly. */
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "fixture.h"

/* Forks a process that opens the device for itself. Gives its pid. */
static pid_t spawn(int (*body)(struct client *client))
{
	pid_t pid = fork();
	struct client client;

	if (pid)
		return pid;
	client_open(&client);
	_exit(body(&client));
}

static int exit_status(pid_t pid)
{
	int status;

	return waitpid(pid, &status, 0) == pid ? status : -1;
}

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

static int die_in_mid_job(struct client *client)
{
	submit(client, client->queue, endless_job(client));
	submit(client, make_host_queue(client), job_of(client, wait_event(1)));
	copied(client, PATIENCE_MS);
	return raise(SIGKILL);
}

/* More times than there are hardware queues for one user, so that a leak would show. */
NPU_TEST(a_killed_process_gives_everything_back)
{
	for (int i = 0; i < 10; i++)
		ASSERT_EQ(SIGKILL, exit_status(spawn(die_in_mid_job)));
	EXPECT_EQ(0, run_normally(C));
}

static bool write_sysfs(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool written = fd >= 0 && write(fd, text, strlen(text)) > 0;

	close(fd);
	return written;
}

NPU_TEST(unbinding_the_driver_ends_every_job)
{
	const struct drm_npu_sync out = { make_syncobj(C), DRM_NPU_SYNC_SIGNAL, 0 };
	char link[64], device[PATH_MAX];
	struct stat node;
	int file;

	ASSERT_EQ(0, fstat(C->fd, &node));
	snprintf(link, sizeof(link), "/sys/dev/char/%u:%u/device", major(node.st_rdev),
		 minor(node.st_rdev));
	ASSERT_NE(NULL, realpath(link, device));
	ASSERT_EQ(1, submit(C, C->queue, with_syncs(endless_job(C), &out, 1)));
	ASSERT_EQ(1, submit(C, make_host_queue(C), job_of(C, wait_event(1))));
	ASSERT_EQ(0, drmSyncobjExportSyncFile(C->fd, out.handle, &file));
	ASSERT_TRUE(copied(C, PATIENCE_MS));

	ASSERT_TRUE(write_sysfs("/sys/bus/pci/drivers/npu/unbind", basename(device)));
	EXPECT_EQ(1, poll(&(struct pollfd){ file, POLLIN }, 1, 0));
	EXPECT_EQ(-ENODEV, wait_job(C, C->queue, 1, 0));
	uncopy(C);
	EXPECT_FALSE(copied(C, 50));
	EXPECT_EQ(PATTERN, C->data.words[0]);
	close(file);

	client_close(C);
	ASSERT_TRUE(write_sysfs("/sys/bus/pci/drivers/npu/bind", basename(device)));
	client_open(C);
	EXPECT_EQ(0, run_normally(C));
}

TEST_HARNESS_MAIN
