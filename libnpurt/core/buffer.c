// SPDX-License-Identifier: MIT
#include "core/device.h"

/* Above any 32-bit value, so that a truncated or forgotten address faults. */
#define FIRST_ADDRESS (1ULL << 32)

/* The first address after a buffer and its guard page. */
static uint64_t address_after(const struct npurt_device *device, const struct npurt_buffer *buffer)
{
	if (!buffer)
		return FIRST_ADDRESS;
	return buffer->info.address + buffer->memory.size + device->backend->info.page_size;
}

/* Goes after the last buffer or, once the addresses run out, in the first gap that fits. */
static bool place(struct npurt_device *device, struct npurt_buffer *buffer)
{
	uint64_t needed = buffer->memory.size + device->backend->info.page_size;
	struct npurt_buffer *previous = device->last, *next = NULL;

	if (address_after(device, previous) + needed > 1ULL << device->backend->info.va_bits) {
		for (previous = NULL, next = device->first;
		     next && address_after(device, previous) + needed > next->info.address;
		     next = next->next)
			previous = next;
		if (!next)
			return false;
	}

	buffer->info.address = address_after(device, previous);
	buffer->previous = previous;
	buffer->next = next;
	*(previous ? &previous->next : &device->first) = buffer;
	*(next ? &next->previous : &device->last) = buffer;
	return true;
}

static void unplace(struct npurt_device *device, struct npurt_buffer *buffer)
{
	*(buffer->previous ? &buffer->previous->next : &device->first) = buffer->next;
	*(buffer->next ? &buffer->next->previous : &device->last) = buffer->previous;
}

static int bind_buffer(struct npurt_device *device, struct npurt_buffer *buffer, bool read_only)
{
	struct binding binding = { &buffer->memory, 0, 0, buffer->memory.size, read_only };
	int ret = -ENOSPC;

	pthread_mutex_lock(&device->lock);
	if (place(device, buffer)) {
		binding.address = buffer->info.address;
		ret = device->backend->ops->vm_bind(device->backend, device->vm, &binding);
		if (ret)
			unplace(device, buffer);
	}
	pthread_mutex_unlock(&device->lock);
	return ret;
}

int buffer_create(struct npurt_device *device, size_t size, bool read_only,
		  struct npurt_buffer **result)
{
	struct backend *backend = device->backend;
	struct npurt_buffer *buffer;
	int ret;

	if (!size || size >> backend->info.va_bits)
		return fail(EINVAL, "a buffer cannot have %zu bytes", size);
	buffer = zalloc(1, sizeof(*buffer));
	if (!buffer)
		return -ENOMEM;

	ret = backend->ops->memory_create(backend, align_up(size, backend->info.page_size),
					  &buffer->memory);
	if (!ret) {
		ret = bind_buffer(device, buffer, read_only);
		if (ret)
			backend->ops->memory_destroy(backend, &buffer->memory);
	}
	if (ret) {
		free(buffer);
		return fail_at(-ret, ((struct place){ device->info.name, 0 }),
			       "cannot allocate a buffer of %zu bytes: %s", size,
			       device_strerror(-ret));
	}

	buffer->device = device_get(device);
	buffer->info.data = buffer->memory.data;
	buffer->info.size = size;
	*result = buffer;
	return 0;
}

int npurt_buffer_create(struct npurt_device *device, size_t size, struct npurt_buffer **buffer)
{
	return buffer_create(device, size, false, buffer);
}

void npurt_buffer_destroy(struct npurt_buffer *buffer)
{
	struct npurt_device *device;
	struct backend *backend;

	if (!buffer)
		return;
	device = buffer->device;
	backend = device->backend;

	backend->ops->vm_unbind(backend, device->vm, buffer->info.address, buffer->memory.size);
	backend->ops->memory_destroy(backend, &buffer->memory);
	pthread_mutex_lock(&device->lock);
	unplace(device, buffer);
	pthread_mutex_unlock(&device->lock);
	free(buffer);
	npurt_device_close(device);
}

const struct npurt_buffer_info *npurt_buffer_info(const struct npurt_buffer *buffer)
{
	return &buffer->info;
}
