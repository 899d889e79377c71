// SPDX-License-Identifier: MIT
/*
 * npu-vm-relay BOOT_SECONDS SECONDS STATUS_FILE COUNT QEMU... COMMAND...
 *
 * Starts QEMU, given as COUNT words, with the guest's channel as descriptor 3.
 * Has the guest run COMMAND with this process's folder, environment and standard
 * streams. Writes the command's status to STATUS_FILE, or "timeout", or "unwritten"
 * if its output was lost, or nothing if the guest died. A limit of 0 seconds is none.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "channel.h"

#define QEMU_CHANNEL_FD 3
#define POWER_OFF_SECONDS 30
#define STOP_MS 3000
#define STATUS_NO_GUEST 125

static struct termios saved_terminal;
static bool terminal_is_raw;
static const char *status_file;
/* By descriptor: a write to that stream has failed. */
static bool lost[STDERR_FILENO + 1];
/* The channel, while the command runs. */
static volatile sig_atomic_t busy_channel = -1;

static void restore_terminal(void)
{
	if (terminal_is_raw)
		tcsetattr(STDIN_FILENO, TCSANOW, &saved_terminal);
}

/* It is written over, since truncating it first would give up its room on a full disk. */
static bool write_status(const char *text)
{
	int fd = open(status_file, O_WRONLY | O_CLOEXEC);

	return write(fd, text, strlen(text)) >= 0 && !ftruncate(fd, (off_t)strlen(text)) &&
	       !close(fd);
}

/* The guest takes the channel's end as a request to stop, and lets the command clean up. */
static void stop_command(void)
{
	if (shutdown(busy_channel, SHUT_RDWR))
		return;
	for (int ms = 0; ms < STOP_MS && !waitpid(-1, NULL, WNOHANG); ms += 10)
		poll(NULL, 0, 10);
}

/* A handler, so that it works even while a write is blocked. QEMU dies with this process. */
static void end_on_signal(int number)
{
	restore_terminal();
	stop_command();
	if (number == SIGALRM)
		_exit(write_status("timeout") ? EXIT_SUCCESS : STATUS_NO_GUEST);
	signal(number, SIG_DFL);
	raise(number);
}

static int start_qemu(char **words, size_t count)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		err(STATUS_NO_GUEST, "socketpair");
	pid = fork();
	if (pid < 0)
		err(STATUS_NO_GUEST, "fork");
	if (pid) {
		close(ends[1]);
		return ends[0];
	}

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setsid();
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(ends[1], QEMU_CHANNEL_FD);
	words[count] = NULL;
	execv(words[0], words);
	err(EXIT_FAILURE, "%s", words[0]);
}

static void send_window(int channel)
{
	struct winsize window = { 0 };

	ioctl(STDIN_FILENO, TIOCGWINSZ, &window);
	channel_send(channel, MESSAGE_WINDOW, &window, sizeof(window));
}

static void send_texts(int channel, enum message_type type, char **texts)
{
	for (; *texts; texts++)
		channel_send(channel, type, *texts, strlen(*texts));
}

static bool is_foreground(void)
{
	return tcgetpgrp(STDIN_FILENO) == getpgrp();
}

static void send_request(int channel, char **command)
{
	char *folder[] = { getcwd(NULL, 0), NULL };

	send_texts(channel, MESSAGE_FOLDER, folder);
	send_texts(channel, MESSAGE_ARGUMENT, command);
	send_texts(channel, MESSAGE_VARIABLE, environ);
	free(folder[0]);

	if (isatty(STDOUT_FILENO) && isatty(STDERR_FILENO) && is_foreground() &&
	    !tcgetattr(STDIN_FILENO, &saved_terminal)) {
		struct termios raw = saved_terminal;

		cfmakeraw(&raw);
		terminal_is_raw = !tcsetattr(STDIN_FILENO, TCSANOW, &raw);
		send_window(channel);
	}
	channel_send(channel, MESSAGE_START, NULL, 0);
}

static void send_input(int channel)
{
	char buffer[INPUT_MAX];
	ssize_t count = read(STDIN_FILENO, buffer, sizeof(buffer));

	channel_send(channel, MESSAGE_INPUT, buffer, count > 0 ? count : 0);
}

/* As in a pipeline, the command ends once its output has nowhere to go, but not for its errors. */
static void pass_output(int channel, int fd, const struct message *message)
{
	if (lost[fd] || write_all(fd, message->data, message->size))
		return;
	if (errno == EPIPE)
		end_on_signal(SIGPIPE);
	lost[fd] = true;
	if (fd == STDOUT_FILENO) {
		dprintf(STDERR_FILENO, "npu-vm: cannot write the standard output: %m\n");
		channel_send(channel, MESSAGE_OUTPUT_CLOSED, NULL, 0);
	}
}

static void finish(int channel, uint8_t status)
{
	bool failed_by_itself = status && status != 128 + SIGPIPE;
	bool output_is_lost = lost[STDOUT_FILENO] || lost[STDERR_FILENO];
	char text[4];

	busy_channel = -1;
	snprintf(text, sizeof(text), "%u", status);
	if (!write_status(output_is_lost && !failed_by_itself ? "unwritten" : text))
		warn("%s", status_file);
	alarm(POWER_OFF_SECONDS);
	channel_send(channel, MESSAGE_EXIT, &status, sizeof(status));
}

static void relay(int channel, int resizes, char **command, unsigned int seconds)
{
	static struct message message;
	struct pollfd watch[] = { { channel, POLLIN, 0 },
				  { -1, POLLIN, 0 },
				  { resizes, POLLIN, 0 } };
	struct pollfd *input = &watch[1];
	struct signalfd_siginfo resize;

	while (poll(watch, 3, -1) >= 0 || errno == EINTR) {
		if (input->revents) {
			send_input(channel);
			input->fd = -1;
		}
		if (watch[2].revents && read(resizes, &resize, sizeof(resize)) > 0 &&
		    terminal_is_raw)
			send_window(channel);
		if (!watch[0].revents)
			continue;
		if (!channel_receive(channel, &message))
			return;

		if (message.type == MESSAGE_READY) {
			alarm(seconds);
			send_request(channel, command);
			busy_channel = channel;
		}
		if (message.type == MESSAGE_READY || message.type == MESSAGE_INPUT_TAKEN)
			input->fd = STDIN_FILENO;
		else if (message.type == MESSAGE_EXIT)
			finish(channel, message.data[0]);
		else
			pass_output(channel,
				    message.type == MESSAGE_OUTPUT ? STDOUT_FILENO : STDERR_FILENO,
				    &message);
	}
}

int main(int argc, char **argv)
{
	static const int ignorable[] = { SIGHUP, SIGINT };
	unsigned long count = argc > 4 ? strtoul(argv[4], NULL, 10) : 0;
	sigset_t resize;
	int channel, status;

	if (!count || count + 5 >= (unsigned long)argc)
		errx(EXIT_FAILURE, "this is a part of npu-vm, which is the command to run");
	/* Whatever ends npu-vm ends the guest. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	status_file = argv[3];
	channel = start_qemu(argv + 5, count);

	signal(SIGALRM, end_on_signal);
	signal(SIGTERM, end_on_signal);
	/* Under nohup, or in a script's background, these stay ignored. */
	for (size_t i = 0; i < sizeof(ignorable) / sizeof(ignorable[0]); i++)
		if (signal(ignorable[i], end_on_signal) == SIG_IGN)
			signal(ignorable[i], SIG_IGN);
	/* A guest that has died, and a terminal read from the background, are only errors. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGTTIN, SIG_IGN);
	sigemptyset(&resize);
	sigaddset(&resize, SIGWINCH);
	sigprocmask(SIG_BLOCK, &resize, NULL);

	alarm(strtoul(argv[1], NULL, 10));
	relay(channel, signalfd(-1, &resize, SFD_CLOEXEC), argv + 5 + count,
	      strtoul(argv[2], NULL, 10));
	restore_terminal();
	if (wait(&status) > 0 && WIFSIGNALED(status))
		dprintf(STDERR_FILENO, "npu-vm: QEMU was ended by a signal: %s\n",
			strsignal(WTERMSIG(status)));
	return EXIT_SUCCESS;
}
