// SPDX-License-Identifier: MIT
/* The guest's init: loads the driver, moves into the host's files, and runs one command. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/io.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#include "channel.h"
#include "guest.h"

#define DEBUG_EXIT_PORT 0xf4
#define COMMAND_LINE_MAX 4096
#define STATUS_UNWRITTEN 121
#define CHANNEL_PORT "/dev/vport*p1"
#define MONITOR_PORT "/dev/vport*p2"

static const char *line_end = "\n";

void power_off(void)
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

void tell_user(int channel, const char *format, ...)
{
	char text[2 * PATH_MAX] = "npu-vm: ";
	size_t start = strlen(text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text + start, sizeof(text) - start, format, arguments);
	va_end(arguments);
	channel_send(channel, MESSAGE_ERROR, text, strlen(text));
	channel_send(channel, MESSAGE_ERROR, line_end, strlen(line_end));
}

static void read_command_line(char *line, int size)
{
	FILE *file;

	mount_or_die("proc", "/host", "proc", 0, NULL);
	file = fopen("/host/cmdline", "re");
	if (!file || !fgets(line, size, file) || fclose(file) || umount("/host"))
		die("read", "the kernel's command line");
}

/* The kernel leaves MODULE.OPTION=VALUE to whoever loads the module. @path is NUMBER-MODULE.ko. */
static void find_options(const char *path, const char *command_line, char *options)
{
	const char *module = strchr(path, '-') + 1;
	size_t length = strcspn(module, ".") + 1;
	char *rest = strdupa(command_line);

	*options = '\0';
	for (char *word; (word = strsep(&rest, " \n"));)
		if (!strncmp(word, module, length))
			options += sprintf(options, "%s ", word + length);
}

static void load_modules(void)
{
	char command_line[COMMAND_LINE_MAX], options[COMMAND_LINE_MAX];
	glob_t modules;

	read_command_line(command_line, sizeof(command_line));
	if (glob("/modules/*", 0, NULL, &modules))
		die("list", "/modules");
	for (size_t i = 0; i < modules.gl_pathc; i++) {
		int fd = open(modules.gl_pathv[i], O_RDONLY | O_CLOEXEC);

		find_options(modules.gl_pathv[i], command_line, options);
		if (fd < 0 || syscall(SYS_finit_module, fd, options, 0))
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
	/* The host's terminal is then raw. */
	if (request.terminal)
		line_end = "\r\n";

	status = run_command(channel, &request);
	name_discarded_files(channel);
	if (!sync_host_folder(channel) && !status)
		status = STATUS_UNWRITTEN;
	sync();
	channel_send(channel, MESSAGE_EXIT, &status, sizeof(status));
	while (channel_receive(channel, &answer) && answer.type != MESSAGE_EXIT)
		continue;
	power_off();
}
