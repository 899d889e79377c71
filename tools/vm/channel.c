// SPDX-License-Identifier: MIT
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "channel.h"

bool write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = write(fd, (const char *)data + done, size - done);

		if (count >= 0)
			done += count;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return false;
	}
	return true;
}

static bool read_all(int fd, void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = read(fd, (char *)data + done, size - done);

		if (count > 0)
			done += count;
		else if (!count || errno != EINTR)
			return false;
	}
	return true;
}

bool channel_send(int fd, enum message_type type, const void *data, size_t size)
{
	const uint32_t header[] = { type, size };

	return write_all(fd, header, sizeof(header)) && write_all(fd, data, size);
}

bool channel_receive(int fd, struct message *message)
{
	if (!read_all(fd, message, offsetof(struct message, data)) || message->size > MESSAGE_MAX)
		return false;
	message->data[message->size] = '\0';
	return read_all(fd, message->data, message->size);
}
