// SPDX-License-Identifier: MIT
/* Buffers and fences that are shared with other drivers, and between two NPUs. */
#include <linux/dma-buf.h>
#include <sys/mman.h>

#include "fixture.h"
#include "foreign.h"

#define SHARED UNMAPPED
#define SIZE (3 * PAGE)

/* A job reads the buffer's last word, and writes its first. */
static bool can_share(struct client *client, struct dma_buf buffer)
{
	uint32_t handle = dma_buf_import(client->fd, buffer.fd);

	buffer.words[0] = 0;
	buffer.words[SIZE / 8 - 1] = ~PATTERN;
	return !bind_at(client, handle, SHARED, SIZE, 0) &&
	       !run(client, client->queue,
		    job_of(client, copy(COPY, SHARED + SIZE - 8, 8), copy(SHARED, DATA, 8))) &&
	       !npu(client, VM_UNBIND, vm_unbind, client->vm, 0, SHARED, SIZE) &&
	       buffer.words[0] == PATTERN && client->data.words[(COPY - DATA) / 8] == ~PATTERN;
}

NPU_TEST(a_udmabuf_can_be_bound_again_and_again)
{
	struct dma_buf buffer = udmabuf_create(SIZE);

	EXPECT_TRUE(can_share(C, buffer));
	EXPECT_TRUE(can_share(C, buffer));
}

NPU_TEST(a_vgem_buffer_can_be_imported)
{
	int vgem = vgem_open();
	struct dma_buf buffer = dma_buf_export(vgem, vgem_create(vgem, SIZE), SIZE);

	close(vgem);
	EXPECT_TRUE(can_share(C, buffer));
}

NPU_TEST(a_buffer_can_be_exported_to_vgem_and_come_back)
{
	struct dma_buf ours = dma_buf_export(C->fd, C->data.handle, DATA_SIZE);
	int vgem = vgem_open();
	struct dma_buf theirs = dma_buf_export(vgem, dma_buf_import(vgem, ours.fd), DATA_SIZE);

	ASSERT_EQ(0, run(C, C->queue, copy_job(C)));
	EXPECT_EQ(PATTERN, theirs.words[(COPY - DATA) / 8]);
	EXPECT_EQ(C->data.handle, dma_buf_import(C->fd, theirs.fd));
}

NPU_TEST(an_exported_buffer_outlives_its_client)
{
	struct dma_buf buffer;
	struct client other;

	client_open(&other);
	buffer = dma_buf_export(other.fd, make_handle(&other, SIZE), SIZE);
	client_close(&other);
	EXPECT_TRUE(can_share(C, buffer));
}

NPU_TEST(a_binding_keeps_an_imported_buffer)
{
	struct dma_buf buffer = udmabuf_create(SIZE);
	uint32_t handle = dma_buf_import(C->fd, buffer.fd);

	buffer.words[PAGE / 8] = PATTERN;
	ASSERT_EQ(0, npu(C, VM_BIND, vm_bind, C->vm, handle, SHARED, PAGE, PAGE));
	ASSERT_EQ(0, drmCloseBufferHandle(C->fd, handle));
	munmap(buffer.words, SIZE);
	close(buffer.fd);
	ASSERT_EQ(0, run(C, C->queue, job_of(C, copy(COPY, SHARED, 8))));
	EXPECT_TRUE(copied(C, 0));
}

NPU_TEST(an_import_is_checked_and_counted)
{
	uint32_t handle = dma_buf_import(C->fd, udmabuf_create(SIZE).fd);
	struct drm_prime_handle large = { .fd = udmabuf_create(1 << 20).fd };

	EXPECT_EQ(-EINVAL, bind_at(C, handle, SHARED, SIZE + PAGE, 0));
	EXPECT_EQ(-EINVAL, npu(C, BO_MMAP_OFFSET, bo_mmap_offset, handle));
	set_parameter("max_pinned_mb", 1);
	EXPECT_EQ(-EDQUOT, call(C, DRM_IOCTL_PRIME_FD_TO_HANDLE, &large));
	set_parameter("max_pinned_mb", 2);
	EXPECT_EQ(0, call(C, DRM_IOCTL_PRIME_FD_TO_HANDLE, &large));
}

NPU_TEST(a_job_waits_for_a_vgem_fence)
{
	struct dma_buf_export_sync_file export = { .flags = DMA_BUF_SYNC_READ };
	int vgem = vgem_open();
	uint32_t handle = vgem_create(vgem, PAGE), fence = vgem_attach_fence(vgem, handle);
	struct drm_npu_sync wait = { 0 };

	ASSERT_EQ(0, drmIoctl(dma_buf_export(vgem, handle, PAGE).fd, DMA_BUF_IOCTL_EXPORT_SYNC_FILE,
			      &export));
	wait.handle = import_fence(C, export.fd);
	ASSERT_EQ(1, submit(C, C->queue, with_syncs(copy_job(C), &wait, 1)));
	EXPECT_FALSE(copied(C, 100));
	vgem_signal(vgem, fence);
	EXPECT_EQ(0, wait_job(C, C->queue, 1, PATIENCE_MS));
	EXPECT_TRUE(copied(C, 0));
}

NPU_TEST(a_vgem_buffer_waits_for_a_job)
{
	int vgem = vgem_open();
	struct pollfd buffer = { dma_buf_export(vgem, vgem_create(vgem, PAGE), PAGE).fd, POLLIN };
	uint32_t timeline = make_syncobj(C), gate = close_gate(C, timeline, 1);
	struct dma_buf_import_sync_file import = { DMA_BUF_SYNC_WRITE,
						   export_fence(C, timeline, 1) };

	ASSERT_EQ(0, drmIoctl(buffer.fd, DMA_BUF_IOCTL_IMPORT_SYNC_FILE, &import));
	EXPECT_EQ(0, poll(&buffer, 1, 100));
	ASSERT_EQ(0, open_gate(C, gate));
	EXPECT_EQ(1, poll(&buffer, 1, PATIENCE_MS));
}

NPU_TEST(two_devices_share_a_buffer_and_a_fence)
{
	struct drm_npu_sync produced[2] = { { 0, 0, 1 }, { 0, DRM_NPU_SYNC_SIGNAL, 2 } };
	struct drm_npu_sync wait = { 0 };
	struct client other;
	uint32_t gate;

	client_open_device(&other, 1);
	produced[0].handle = produced[1].handle = make_syncobj(&other);
	gate = close_gate(&other, produced[0].handle, 1);
	ASSERT_EQ(1, submit(&other, other.queue, with_syncs(copy_job(&other), produced, 2)));

	wait.handle = import_fence(C, export_fence(&other, produced[1].handle, 2));
	ASSERT_EQ(0, bind_at(C,
			     dma_buf_import(C->fd,
					    dma_buf_export(other.fd, other.data.handle, PAGE).fd),
			     SHARED, DATA_SIZE, 0));
	ASSERT_EQ(1, submit(C, C->queue,
			    with_syncs(job_of(C, copy(COPY, SHARED + COPY - DATA, 8)), &wait, 1)));
	EXPECT_EQ(-ETIME, wait_job(C, C->queue, 1, 50));
	ASSERT_EQ(0, open_gate(&other, gate));
	EXPECT_EQ(0, wait_job(C, C->queue, 1, PATIENCE_MS));
	EXPECT_TRUE(copied(C, 0));
}

TEST_HARNESS_MAIN
