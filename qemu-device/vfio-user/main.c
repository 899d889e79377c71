// SPDX-License-Identifier: MIT
/* The command line, and the loop that serves one client after another. */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "server.h"

static const char *socket_path;

/* Returns the command, which may have no words. */
static char **parse_arguments(int argc, char **argv, struct properties *properties)
{
	static const struct option options[] = { { "npu", required_argument, NULL, 'n' },
						 { NULL } };
	int code;

	*properties = default_properties;
	while ((code = getopt_long(argc, argv, "+", options, NULL)) == 'n')
		properties_parse(properties, optarg);
	properties_check(properties);
	if (code != -1 || optind == argc || !*argv[optind])
		errx(EXIT_USAGE, "expected a socket's path, after any options; see --help");
	socket_path = argv[optind++];
	if (optind < argc && (strcmp(argv[optind++], "--") != 0 || optind == argc))
		errx(EXIT_USAGE, "only -- and a command may follow the socket; see --help");
	return argv + optind;
}

static vfu_ctx_t *start_listening(struct server *server)
{
	vfu_ctx_t *vfu = vfu_create_ctx(VFU_TRANS_SOCK, socket_path, LIBVFIO_USER_FLAG_ATTACH_NB,
					server, VFU_DEV_TYPE_PCI);

	if (!vfu && errno == EADDRINUSE)
		errx(EXIT_FAILURE, "%s: already exists; if no server is using it, remove it",
		     socket_path);
	if (!vfu)
		err(EXIT_FAILURE, "%s: cannot listen", socket_path);
	return vfu;
}

/* A handler, so that it works even while a client keeps a read waiting. */
static void end_on_signal(int number)
{
	(void)number;
	unlink(socket_path);
	_exit(EXIT_SUCCESS);
}

/*
 * This process becomes the command, and so has its status and takes its signals. The server goes
 * on in a child, with a session of its own, so that a Ctrl-C cannot end it before its client.
 * Returns a descriptor that can be read once the command has ended.
 */
static int start_command(struct server *server, char **command)
{
	int command_fd = (int)syscall(SYS_pidfd_open, getpid(), 0);
	pid_t child = command_fd < 0 ? -1 : fork();

	if (child < 0)
		err(EXIT_FAILURE, "cannot start %s", command[0]);
	if (child) {
		close(vfu_get_poll_fd(server->vfu));
		execvp(command[0], command);
		err(errno == ENOENT ? 127 : 126, "%s", command[0]);
	}
	setsid();
	return command_fd;
}

/* Each call takes one request, so DMA stops for no longer than the request that needs it to. */
static void take_request(struct server *server, bool *attached)
{
	if (!*attached)
		*attached = !vfu_attach_ctx(server->vfu);
	else if (vfu_run_ctx(server->vfu) < 0 && errno == ENOTCONN)
		*attached = false;
	dma_resume(server);
}

/* A client may outlive the command, as QEMU does with -daemonize, and is served to its end. */
static _Noreturn void serve(struct server *server, int command_fd)
{
	bool attached = false;

	for (;;) {
		struct pollfd watch[] = { { vfu_get_poll_fd(server->vfu), POLLIN },
					  { server->irq_changed, POLLIN },
					  { attached ? -1 : command_fd, POLLIN } };

		if (poll(watch, ARRAY_SIZE(watch), -1) < 0 && errno != EINTR)
			err(EXIT_FAILURE, "poll");
		if (watch[0].revents)
			take_request(server, &attached);
		else if (watch[2].revents)
			end_on_signal(SIGTERM);
		if (watch[1].revents)
			device_send_irq(server);
	}
}

int main(int argc, char **argv)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGTERM };
	static struct server server;
	int command_fd = -1;
	char **command;

	program_invocation_short_name = "npu-vfio-user";
	command = parse_arguments(argc, argv, &server.properties);
	device_create(&server);
	server.vfu = start_listening(&server);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (signal(fatal[i], end_on_signal) == SIG_IGN && fatal[i] != SIGTERM)
			signal(fatal[i], SIG_IGN);
	device_describe(&server);

	/* Threads do not survive a fork. */
	if (*command)
		command_fd = start_command(&server, command);
	signal(SIGPIPE, SIG_IGN);
	dma_start_workers(&server);
	serve(&server, command_fd);
}
