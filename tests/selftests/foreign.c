// SPDX-License-Identifier: MIT
#include <err.h>
#include <linux/udmabuf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "foreign.h"

/* libdrm does not install vgem_drm.h. */
struct vgem_fence {
	uint32_t handle, flags, fence, pad;
};

#define VGEM_FENCE_WRITE 1
#define VGEM_FENCE_ATTACH DRM_IOWR(DRM_COMMAND_BASE + 1, struct vgem_fence)
#define VGEM_FENCE_SIGNAL DRM_IOW(DRM_COMMAND_BASE + 2, uint64_t)

static int checked(int ret, const char *what)
{
	if (ret < 0)
		err(EXIT_FAILURE, "cannot %s", what);
	return ret;
}

static uint64_t *map(int fd, size_t size)
{
	void *words = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	checked(words == MAP_FAILED ? -1 : 0, "map a shared buffer");
	return words;
}

struct dma_buf udmabuf_create(size_t size)
{
	int memory = checked(memfd_create("udmabuf", MFD_ALLOW_SEALING), "create a memfd");
	int device = checked(open("/dev/udmabuf", O_RDWR | O_CLOEXEC), "open /dev/udmabuf");
	struct udmabuf_create args = { .memfd = memory, .size = size };
	struct dma_buf made;

	checked(ftruncate(memory, (off_t)size), "size a memfd");
	checked(fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK), "seal a memfd");
	made.fd = checked(drmIoctl(device, UDMABUF_CREATE, &args), "create a udmabuf");
	made.words = map(memory, size);
	close(device);
	close(memory);
	return made;
}

struct dma_buf dma_buf_export(int drm_fd, uint32_t handle, size_t size)
{
	int fd = -1;

	checked(drmPrimeHandleToFD(drm_fd, handle, DRM_RDWR | DRM_CLOEXEC, &fd), "export a buffer");
	return (struct dma_buf){ fd, map(fd, size) };
}

uint32_t dma_buf_import(int drm_fd, int dma_buf)
{
	uint32_t handle = 0;

	checked(drmPrimeFDToHandle(drm_fd, dma_buf, &handle), "import a buffer");
	return handle;
}

/* The guest has no other card. */
int vgem_open(void)
{
	return checked(open("/dev/dri/card0", O_RDWR | O_CLOEXEC), "open vgem");
}

uint32_t vgem_create(int vgem, size_t size)
{
	struct drm_mode_create_dumb args = { .height = 1, .width = size, .bpp = 8 };

	checked(drmIoctl(vgem, DRM_IOCTL_MODE_CREATE_DUMB, &args), "create a vgem buffer");
	return args.handle;
}

uint32_t vgem_attach_fence(int vgem, uint32_t handle)
{
	struct vgem_fence args = { .handle = handle, .flags = VGEM_FENCE_WRITE };

	checked(drmIoctl(vgem, VGEM_FENCE_ATTACH, &args), "attach a vgem fence");
	return args.fence;
}

void vgem_signal(int vgem, uint32_t fence)
{
	checked(drmIoctl(vgem, VGEM_FENCE_SIGNAL, &(uint64_t){ fence }), "signal a vgem fence");
}
