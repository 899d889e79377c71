// SPDX-License-Identifier: MIT
#include <err.h>
#include <linux/sync_file.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client.h"

#define CODE_SIZE (16 * PAGE)

static void must(int ret, const char *what)
{
	if (ret)
		errx(EXIT_FAILURE, "cannot %s: %s", what, strerror(-ret));
}

/* Not drmIoctl(), which would hide EAGAIN and EINTR. */
int call(const struct client *client, unsigned long request, void *args)
{
	return ioctl(client->fd, request, args) ? -errno : 0;
}

uint32_t make_handle(struct client *client, uint64_t size)
{
	struct drm_npu_bo_create create = { .size = size };

	must(call(client, DRM_IOCTL_NPU_BO_CREATE, &create), "create a buffer");
	return create.handle;
}

struct buffer make_buffer(struct client *client, uint64_t size)
{
	struct drm_npu_bo_mmap_offset map = { .handle = make_handle(client, size) };
	void *words;

	must(call(client, DRM_IOCTL_NPU_BO_MMAP_OFFSET, &map), "get a buffer's offset");
	words = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, client->fd, (off_t)map.offset);
	must(words == MAP_FAILED ? -errno : 0, "map a buffer");
	return (struct buffer){ map.handle, words };
}

int bind_at(struct client *client, uint32_t handle, uint64_t address, uint64_t size, uint32_t flags)
{
	return npu(client, VM_BIND, vm_bind, .vm = client->vm, .handle = handle, .address = address,
		   .size = size, .flags = flags);
}

uint32_t make_queue(struct client *client, struct drm_npu_queue_create args)
{
	must(call(client, DRM_IOCTL_NPU_QUEUE_CREATE, &args), "create a queue");
	return args.queue;
}

uint32_t make_syncobj(struct client *client)
{
	uint32_t handle;

	must(drmSyncobjCreate(client->fd, 0, &handle) ? -errno : 0, "create a syncobj");
	return handle;
}

int export_fence(struct client *client, uint32_t syncobj, uint64_t point)
{
	uint32_t binary = make_syncobj(client);
	int file = -1;

	if (drmSyncobjTransfer(client->fd, binary, 0, syncobj, point, 0) ||
	    drmSyncobjExportSyncFile(client->fd, binary, &file))
		must(-errno, "export a fence");
	return file;
}

uint32_t import_fence(struct client *client, int sync_file)
{
	uint32_t syncobj = make_syncobj(client);

	must(drmSyncobjImportSyncFile(client->fd, syncobj, sync_file) ? -errno : 0,
	     "import a fence");
	return syncobj;
}

/* Asking for the fences too makes the kernel read their names. */
int fence_status(int sync_file)
{
	struct sync_fence_info fences[8];
	struct sync_file_info info = { .num_fences = 8, .sync_fence_info = (uintptr_t)fences };

	must(ioctl(sync_file, SYNC_IOC_FILE_INFO, &info) ? -errno : 0, "query a sync file");
	return info.status;
}

void client_open_device(struct client *client, unsigned int device)
{
	struct drm_npu_vm_create vm = { 0 };

	*client = (struct client){ .fd = open(device_node(device) ?: "", O_RDWR | O_CLOEXEC) };
	must(client->fd < 0 ? -errno : 0, "open the node");
	must(npu(client, DEV_QUERY, dev_query, .size = sizeof(client->info),
		 .pointer = (uintptr_t)&client->info),
	     "query the device");
	must(call(client, DRM_IOCTL_NPU_VM_CREATE, &vm), "create an address space");
	client->vm = vm.vm;
	client->queue = make_queue(client, (struct drm_npu_queue_create){
						   .budget_ms = client->info.max_budget_ms });

	client->data = make_buffer(client, DATA_SIZE);
	client->code = make_buffer(client, CODE_SIZE);
	must(bind_at(client, client->data.handle, DATA, DATA_SIZE, 0), "bind");
	must(bind_at(client, client->code.handle, CODE, CODE_SIZE, DRM_NPU_BIND_READ_ONLY), "bind");
	client->data.words[0] = PATTERN;
}

void client_open(struct client *client)
{
	client_open_device(client, 0);
}

pid_t spawn(int (*body)(struct client *client))
{
	pid_t pid = fork();
	struct client client;

	if (pid)
		return pid;
	client_open(&client);
	_exit(body(&client));
}

void client_close(struct client *client)
{
	munmap(client->data.words, DATA_SIZE);
	munmap(client->code.words, CODE_SIZE);
	close(client->fd);
}

struct drm_npu_job make_job(struct client *client, const void *descriptors, size_t size)
{
	struct drm_npu_job job = { .vm = client->vm,
				   .address = CODE + client->code_used,
				   .size = size };

	must(client->code_used + size > CODE_SIZE ? -ENOSPC : 0, "add descriptors");
	memcpy((uint8_t *)client->code.words + client->code_used, descriptors, size);
	client->code_used += size;
	return job;
}

struct drm_npu_job copy_job(struct client *client)
{
	return job_of(client, copy(COPY, DATA, 8));
}

struct drm_npu_job endless_job(struct client *client)
{
	const struct npu_desc_nd endless = endless_copy(COPY, DATA);

	return make_job(client, &endless, sizeof(endless));
}

struct drm_npu_job with_syncs(struct drm_npu_job job, const struct drm_npu_sync *syncs,
			      size_t count)
{
	job.syncs = (struct drm_npu_array){ sizeof(*syncs), count, (uintptr_t)syncs };
	return job;
}

int64_t submit_batch(struct client *client, uint32_t queue, const struct drm_npu_job *jobs,
		     size_t count)
{
	struct drm_npu_submit args = { .queue = queue,
				       .jobs = { sizeof(*jobs), count, (uintptr_t)jobs } };
	int ret = call(client, DRM_IOCTL_NPU_SUBMIT, &args);

	return ret ? ret : (int64_t)args.seqno;
}

int64_t submit(struct client *client, uint32_t queue, struct drm_npu_job job)
{
	return submit_batch(client, queue, &job, 1);
}

int wait_job(struct client *client, uint32_t queue, uint64_t seqno, int timeout_ms)
{
	struct drm_npu_job_wait args = { .queue = queue,
					 .seqno = seqno,
					 .deadline_ns = deadline(timeout_ms) };
	int ret = call(client, DRM_IOCTL_NPU_JOB_WAIT, &args);

	client->result = args.result;
	return ret;
}

int run(struct client *client, uint32_t queue, struct drm_npu_job job)
{
	int64_t seqno = submit(client, queue, job);

	return seqno < 0 ? (int)seqno : wait_job(client, queue, seqno, PATIENCE_MS);
}

bool works(struct client *client)
{
	uint32_t queue = make_queue(client, (struct drm_npu_queue_create){ 0 });

	uncopy(client);
	return !run(client, queue, copy_job(client)) && copied(client, 0) &&
	       !npu(client, QUEUE_DESTROY, queue_destroy, queue);
}

uint32_t close_gate(struct client *client, uint32_t syncobj, uint64_t point)
{
	const struct npu_desc_nd spin = endless_copy(DATA + 16, DATA + 8);
	const struct drm_npu_sync out = { syncobj, DRM_NPU_SYNC_SIGNAL, point };
	uint32_t queue = make_queue(client, (struct drm_npu_queue_create){
						    .budget_ms = client->info.max_budget_ms });

	submit(client, queue, with_syncs(make_job(client, &spin, sizeof(spin)), &out, 1));
	return queue;
}

int open_gate(struct client *client, uint32_t gate)
{
	return npu(client, QUEUE_DESTROY, queue_destroy, gate);
}

int take_event(struct client *client, uint32_t queue, int event, int timeout_ms)
{
	struct drm_npu_event_wait args = {
		.queue = queue,
		.flags = event < 0 ? DRM_NPU_EVENT_WAIT_ANY : 0,
		.event = event,
		.deadline_ns = deadline(timeout_ms),
	};
	int ret = call(client, DRM_IOCTL_NPU_EVENT_WAIT, &args);

	return ret ? ret : (int)args.event;
}

int wait_point(struct client *client, uint32_t syncobj, uint64_t point, int timeout_ms)
{
	return drmSyncobjTimelineWait(client->fd, &syncobj, &point, 1, deadline(timeout_ms), 0,
				      NULL);
}

static volatile uint64_t *copy_word(struct client *client)
{
	return &client->data.words[(COPY - DATA) / 8];
}

bool copied(struct client *client, int timeout_ms)
{
	int64_t end = deadline(timeout_ms);

	while (*copy_word(client) != PATTERN && deadline(0) < end)
		usleep(1000);
	return *copy_word(client) == PATTERN;
}

void uncopy(struct client *client)
{
	*copy_word(client) = 0;
}

/* The line has a column for each CPU. */
unsigned long interrupt_count(void)
{
	FILE *file = fopen("/proc/interrupts", "re");
	unsigned long total = 0;
	char line[512];

	if (!file)
		err(EXIT_FAILURE, "/proc/interrupts");
	while (fgets(line, sizeof(line), file)) {
		char *at = line + strcspn(line, ":") + 1;

		for (long cpu = 0; strstr(line, "npu") && cpu < sysconf(_SC_NPROCESSORS_ONLN);
		     cpu++)
			total += strtoul(at, &at, 10);
	}
	fclose(file);
	return total;
}
