/* SPDX-License-Identifier: MIT */
/* A client of the driver that uses its ioctls directly. */
#ifndef SELFTEST_CLIENT_H
#define SELFTEST_CLIENT_H

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stddef.h>
#include <sys/eventfd.h>
#include <xf86drm.h>

#include <drm/npu_accel.h>

#include "descriptors.h"
#include "machine.h"

#define PAGE 4096ULL

/* Each client has a buffer bound here for data, and one for descriptors. */
#define DATA 0x10000000ULL
#define DATA_SIZE (4 * PAGE)
#define CODE 0x20000000ULL
#define UNMAPPED 0x30000000ULL
/* Where the word at DATA is copied to. */
#define COPY (DATA + PAGE)
#define PATTERN 0x600df00d600df00dULL

struct buffer {
	uint32_t handle;
	uint64_t *words;
};

struct client {
	int fd;
	uint32_t vm, queue;
	/* For make_request(), which creates it. */
	uint32_t host_queue;
	struct buffer data, code;
	size_t code_used;
	struct drm_npu_info info;
	/* From the last wait_job(). */
	struct drm_npu_result result;
};

/* An ioctl, with its arguments given as an initializer. Gives 0 or -errno. */
#define npu(client, id, type, ...) \
	call(client, DRM_IOCTL_NPU_##id, &(struct drm_npu_##type){ __VA_ARGS__ })
int call(const struct client *client, unsigned long request, void *args);

/* Where these return no error, one ends the test as a failure. */
void client_open_device(struct client *client, unsigned int device);
void client_open(struct client *client);
void client_close(struct client *client);
uint32_t make_handle(struct client *client, uint64_t size);
struct buffer make_buffer(struct client *client, uint64_t size);
int bind_at(struct client *client, uint32_t handle, uint64_t address, uint64_t size,
	    uint32_t flags);
uint32_t make_queue(struct client *client, struct drm_npu_queue_create args);
uint32_t make_syncobj(struct client *client);
/* Its fence, or that of a point, as a sync file. */
int export_fence(struct client *client, uint32_t syncobj, uint64_t point);
/* A new syncobj that holds a sync file's fence. */
uint32_t import_fence(struct client *client, int sync_file);
/* 0 while it is pending, then 1 or -errno. */
int fence_status(int sync_file);
/* Forks a process with a client of its own, whose status is what @body returns. */
pid_t spawn(int (*body)(struct client *client));

/* These put descriptors in the client's buffer. */
struct drm_npu_job make_job(struct client *client, const void *descriptors, size_t size);
#define job_of(client, ...) \
	make_job(client, (union unit[]){ __VA_ARGS__ }, sizeof((union unit[]){ __VA_ARGS__ }))
struct drm_npu_job copy_job(struct client *client);
struct drm_npu_job endless_job(struct client *client);
struct drm_npu_job with_syncs(struct drm_npu_job job, const struct drm_npu_sync *syncs,
			      size_t count);

/* Gives the first job's number, or -errno. */
int64_t submit_batch(struct client *client, uint32_t queue, const struct drm_npu_job *jobs,
		     size_t count);
int64_t submit(struct client *client, uint32_t queue, struct drm_npu_job job);
int wait_job(struct client *client, uint32_t queue, uint64_t seqno, int timeout_ms);
/* Submits and waits. */
int run(struct client *client, uint32_t queue, struct drm_npu_job job);
/* Whether a new queue copies the word at DATA. */
bool works(struct client *client);
/* Gives the event, or -errno. A negative @event takes any. */
int take_event(struct client *client, uint32_t queue, int event, int timeout_ms);
int wait_point(struct client *client, uint32_t syncobj, uint64_t point, int timeout_ms);

/* Gives a point a fence that signals only when the queue that this returns is destroyed. */
uint32_t close_gate(struct client *client, uint32_t syncobj, uint64_t point);
int open_gate(struct client *client, uint32_t gate);

/* Whether the word at DATA has been copied to COPY, waiting up to the timeout for it. */
bool copied(struct client *client, int timeout_ms);
void uncopy(struct client *client);
/* The interrupts that the driver has had, from /proc. */
unsigned long interrupt_count(void);

#endif /* SELFTEST_CLIENT_H */
