/* SPDX-License-Identifier: MIT */
/* Buffers and fences of other drivers. An error ends the test as a failure. */
#ifndef SELFTEST_FOREIGN_H
#define SELFTEST_FOREIGN_H

#include "client.h"

struct dma_buf {
	int fd;
	uint64_t *words;
};

struct dma_buf udmabuf_create(size_t size);
struct dma_buf dma_buf_export(int drm_fd, uint32_t handle, size_t size);
uint32_t dma_buf_import(int drm_fd, int dma_buf);

/* vgem must have been loaded. */
int vgem_open(void);
uint32_t vgem_create(int vgem, size_t size);
/* Puts a pending fence on the buffer. It signals by itself after ten seconds. */
uint32_t vgem_attach_fence(int vgem, uint32_t handle);
void vgem_signal(int vgem, uint32_t fence);

#endif /* SELFTEST_FOREIGN_H */
