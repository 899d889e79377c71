// SPDX-License-Identifier: MIT
/* The guest's init: loads the driver, moves into the host's files, and runs one command. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/io.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#include "channel.h"
#include "guest.h"

#define DEBUG_EXIT_PORT 0xf4
#define CHANNEL_PORT "/dev/vport*p1"
#define MONITOR_PORT "/dev/vport*p2"
#define OPTIONS_9P "trans=virtio,version=9p2000.L,msize=512000,access=client"

static _Noreturn void power_off(void)
{
	tcdrain(STDERR_FILENO);
	if (!ioperm(DEBUG_EXIT_PORT, 1, 1)) {
		outb(0, DEBUG_EXIT_PORT);
		/* QEMU takes a moment to act on that. */
		sleep(10);
	}
	/* The kernel panics, which ends QEMU too. */
	_exit(EXIT_FAILURE);
}

void die(const char *what, const char *name)
{
	fprintf(stderr, "npu-vm init: cannot %s %s: %s\n", what, name, strerror(errno));
	power_off();
}

static void mount_or_die(const char *source, const char *target, const char *type,
			 unsigned long flags, const char *options)
{
	if (mount(source, target, type, flags, options))
		die("mount", target);
}

static void load_modules(void)
{
	glob_t modules;

	if (glob("/modules/*", 0, NULL, &modules))
		die("list", "/modules");
	for (size_t i = 0; i < modules.gl_pathc; i++) {
		int fd = open(modules.gl_pathv[i], O_RDONLY | O_CLOEXEC);

		if (fd < 0 || syscall(SYS_finit_module, fd, "", 0))
			die("load", modules.gl_pathv[i]);
		close(fd);
	}
	globfree(&modules);
}

/* A port appears, and then connects, some time after its driver has started. */
static int open_port(const char *pattern)
{
	int fd = -1;

	for (int tries = 0; tries < 3000; tries++, usleep(10000)) {
		struct pollfd port = { .events = POLLOUT };
		glob_t found;

		if (fd < 0 && !glob(pattern, 0, NULL, &found)) {
			fd = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);
			globfree(&found);
		}
		port.fd = fd;
		if (poll(&port, 1, 0) == 1 && !(port.revents & POLLHUP))
			return fd;
	}
	die("open", pattern);
}

/* Gets the monitor past its greeting, so that whoever opens /dev/qmp can send commands. */
static void prepare_monitor(void)
{
	static const char start[] = "{\"execute\": \"qmp_capabilities\"}\n";
	int fd = open_port(MONITOR_PORT);
	FILE *replies = fdopen(fd, "r");
	char line[512] = "";
	glob_t port;

	if (!replies || !write_all(fd, start, strlen(start)))
		die("write to", "QEMU's monitor");
	while (!strstr(line, "\"return\""))
		if (!fgets(line, sizeof(line), replies))
			die("read from", "QEMU's monitor");
	fclose(replies);

	if (glob(MONITOR_PORT, 0, NULL, &port) || symlink(port.gl_pathv[0], "/dev/qmp"))
		die("create", "/dev/qmp");
	globfree(&port);
}

static char *copy(const char *text)
{
	char *duplicate = strdup(text);

	if (!duplicate)
		die("store", "the request");
	return duplicate;
}

static void append(char ***list, size_t *count, const char *text)
{
	*list = reallocarray(*list, *count + 2, sizeof(**list));
	if (!*list)
		die("store", "the request");
	(*list)[(*count)++] = copy(text);
	(*list)[*count] = NULL;
}

static void receive_request(int channel, struct request *request)
{
	static struct message message;
	size_t arguments = 0, variables = 0;

	channel_send(channel, MESSAGE_READY, NULL, 0);
	while (channel_receive(channel, &message)) {
		switch (message.type) {
		case MESSAGE_FOLDER:
			request->folder = copy(message.data);
			break;
		case MESSAGE_ARGUMENT:
			append(&request->arguments, &arguments, message.data);
			break;
		case MESSAGE_VARIABLE:
			append(&request->variables, &variables, message.data);
			break;
		case MESSAGE_WINDOW:
			request->terminal = true;
			memcpy(&request->window, message.data, sizeof(request->window));
			break;
		default:
			if (request->folder && request->arguments && request->variables)
				return;
		}
	}
	die("read", "the request");
}

/* Only the current folder can change under the guest, so only the rest is cached. */
static void enter_host_files(const char *folder)
{
	static const char *const links[][2] = {
		{ "/proc/self/fd", "/dev/fd" },
		{ "/proc/self/fd/0", "/dev/stdin" },
		{ "/proc/self/fd/1", "/dev/stdout" },
		{ "/proc/self/fd/2", "/dev/stderr" },
	};

	mount_or_die("root", "/host", "9p", MS_RDONLY, OPTIONS_9P ",cache=loose");
	mount_or_die("/dev", "/host/dev", NULL, MS_MOVE, NULL);
	if (chdir("/host") || mount(".", "/", NULL, MS_MOVE, NULL) || chroot("."))
		die("enter", "the host's files");

	mount_or_die("proc", "/proc", "proc", 0, NULL);
	mount_or_die("sysfs", "/sys", "sysfs", 0, NULL);
	/* A user's own kernel need not have these. */
	mount("debugfs", "/sys/kernel/debug", "debugfs", 0, NULL);
	mount("tracefs", "/sys/kernel/tracing", "tracefs", 0, NULL);
	mount("cgroup2", "/sys/fs/cgroup", "cgroup2", 0, NULL);
	mkdir("/dev/pts", 0755);
	mkdir("/dev/shm", 0755);
	mount_or_die("devpts", "/dev/pts", "devpts", 0, NULL);
	mount_or_die("tmpfs", "/dev/shm", "tmpfs", 0, "mode=1777");
	for (size_t i = 0; i < sizeof(links) / sizeof(links[0]); i++)
		if (symlink(links[i][0], links[i][1]))
			die("create", links[i][1]);

	mount_or_die("folder", folder, "9p", 0, OPTIONS_9P ",cache=mmap");
	if (chdir(folder))
		die("enter", folder);
}

int main(void)
{
	static struct request request;
	static struct message answer;
	uint8_t status;
	int channel;

	mount_or_die("devtmpfs", "/dev", "devtmpfs", 0, NULL);
	load_modules();
	channel = open_port(CHANNEL_PORT);
	/* The kernel passes on the options that it does not know. */
	if (getenv("NPU_VM_QMP"))
		prepare_monitor();
	receive_request(channel, &request);
	enter_host_files(request.folder);

	status = run_command(channel, &request);
	sync();
	channel_send(channel, MESSAGE_EXIT, &status, sizeof(status));
	while (channel_receive(channel, &answer) && answer.type != MESSAGE_EXIT)
		continue;
	power_off();
}
