// SPDX-License-Identifier: MIT
/*
 * Input and output files. An output is written to a file of no name, and put in place once the
 * whole command has succeeded, so a failure or a signal leaves nothing, and any older file as it
 * was. Where a file system has no such files, it has a temporary name from its first byte on.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "npuctl.h"

/* A stream's size is 32 bits, and a NumPy file adds its header. */
#define MAX_FILE_SIZE ((size_t)UINT32_MAX + 65536)

/* Linux follows no more than this many. */
#define MAX_LINKS 40
#define DESCRIPTORS "/proc/self/fd"

struct output {
	struct output *next;
	const char *name;
	/* With links resolved. Both are NULL for a stream, which is written directly. */
	char *folder, *path;
	/* The file's name while it is not yet in place, if it has one. */
	char *temporary;
	int fd;
	mode_t mode;
	/* Those of the file that it replaces, or else -1. */
	uid_t owner;
	gid_t group;
	off_t size;
};

static struct output *outputs, **outputs_end = &outputs;

struct bytes read_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct bytes bytes = { 0 };
	struct stat status;
	size_t capacity = 0;
	ssize_t count;

	if (fd < 0 || fstat(fd, &status))
		die("%s: cannot open: %s", path, strerror(errno));
	do {
		if (bytes.size > MAX_FILE_SIZE || (size_t)status.st_size > MAX_FILE_SIZE)
			die("%s: larger than the limit of 4 GiB", path);
		if (bytes.size == capacity) {
			capacity = 2 * capacity + status.st_size + 4096;
			bytes.data = die_if_null(realloc(bytes.data, capacity));
		}
		count = read(fd, bytes.data + bytes.size, capacity - bytes.size);
		if (count < 0)
			die("%s: cannot read: %s", path, strerror(errno));
		bytes.size += count;
	} while (count);
	close(fd);
	return bytes;
}

void outputs_discard(void)
{
	for (const struct output *output = outputs; output; output = output->next)
		if (output->temporary)
			unlink(output->temporary);
}

/* These end the process, unless it was started to ignore them. */
static const int fatal_signals[] = { SIGALRM, SIGHUP,  SIGINT,	SIGPIPE, SIGQUIT,
				     SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ };
static volatile sig_atomic_t signals_held, held_signal;

static void discard_and_die(int number)
{
	if (signals_held) {
		held_signal = number;
		return;
	}
	outputs_discard();
	signal(number, SIG_DFL);
	raise(number);
}

/* A mask would not do, as the signal would then go to one of the simulator's threads. */
void hold_signals(void)
{
	signals_held = true;
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		if (signal(fatal_signals[i], discard_and_die) == SIG_IGN)
			signal(fatal_signals[i], SIG_IGN);
}

void release_signals(void)
{
	signals_held = false;
	if (held_signal)
		discard_and_die(held_signal);
}

static _Noreturn void cannot_write(const struct output *output)
{
	die("%s: cannot write: %s", output->name, strerror(errno));
}

/* @folder has its links resolved. */
static bool holds_descriptors(const char *folder)
{
	static const char *const names[] = { DESCRIPTORS, "/proc/thread-self/fd" };
	char resolved[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (realpath(names[i], resolved) && !strcmp(folder, resolved))
			return true;
	return false;
}

/* Sets the folder and the path of the file that the name leads to, which need not exist yet. */
static void follow_links(struct output *output)
{
	char *path = die_if_null(strdup(output->name));

	for (int links = 0; links < MAX_LINKS; links++) {
		char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
		char *folder = format_text("%.*s.", (int)(file - path), path);
		char target[PATH_MAX] = "";

		free(output->folder);
		free(output->path);
		output->folder = realpath(folder, NULL);
		if (!output->folder)
			cannot_write(output);
		output->path = format_text("%s/%s", output->folder, file);
		free(folder);
		free(path);
		if (holds_descriptors(output->folder) ||
		    readlink(output->path, target, sizeof(target) - 1) < 0)
			return;
		path = format_text("%s/%s", *target == '/' ? "" : output->folder, target);
	}
	errno = ELOOP;
	cannot_write(output);
}

/* If two outputs name one file, the second would replace the first. */
static void refuse_duplicate(const struct output *output)
{
	for (const struct output *other = outputs; other != output; other = other->next)
		if (other->path && !strcmp(other->path, output->path))
			die("%s: is named for two outputs", output->name);
}

/* It is short, since the output's own name may be as long as a name can be. */
static char *temporary_name(const struct output *output)
{
	uint64_t unique;

	if (getentropy(&unique, sizeof(unique)))
		cannot_write(output);
	return format_text("%s/.npuctl-%016jx", output->folder, (uintmax_t)unique);
}

/* A file of no name can be given one only through /proc, which a chroot may lack. */
static void create_file(struct output *output)
{
	if (!access(DESCRIPTORS, F_OK))
		output->fd = open(output->folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0600);
	if (output->fd < 0) {
		output->temporary = temporary_name(output);
		output->fd = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	}
	if (output->fd < 0)
		cannot_write(output);
	/* Some file systems have no permissions, and only root can give a file away. */
	if (fchown(output->fd, output->owner, output->group))
		(void)!fchown(output->fd, -1, output->group);
	fchmod(output->fd, output->mode);
}

/* Shows now, before any long run, that the file can be made. */
static void prepare_file(struct output *output, const struct stat *existing)
{
	mode_t mask = umask(0);

	umask(mask);
	output->mode = existing ? existing->st_mode & ACCESSPERMS : DEFFILEMODE & ~mask;
	output->owner = existing ? existing->st_uid : (uid_t)-1;
	output->group = existing ? existing->st_gid : (gid_t)-1;
	if (access(output->path, W_OK) && errno != ENOENT)
		cannot_write(output);
	refuse_duplicate(output);

	hold_signals();
	create_file(output);
	close(output->fd);
	output->fd = -1;
	if (output->temporary)
		unlink(output->temporary);
	free(output->temporary);
	output->temporary = NULL;
	release_signals();
}

/* The data gets the standard output to itself, and the report goes to the standard error. */
static int take_stdout(void)
{
	static int original = -1;

	if (original < 0) {
		original = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
		dup2(STDERR_FILENO, STDOUT_FILENO);
	}
	return fcntl(original, F_DUPFD_CLOEXEC, 0);
}

/* Opening it again by name would start at the beginning of a file that the shell redirected to. */
static int share_descriptor(const char *number)
{
	char *end;
	long fd = strtol(number, &end, 10);

	/* One that closes on exec was opened here, and not by the caller. */
	if (end == number || *end || fd > INT_MAX || fcntl(fd, F_GETFD)) {
		errno = EBADF;
		return -1;
	}
	return fd == STDOUT_FILENO ? take_stdout() : fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

static void use_stream(struct output *output, int fd)
{
	if (fd < 0)
		cannot_write(output);
	free(output->folder);
	free(output->path);
	*output = (struct output){ .name = output->name, .fd = fd };
}

static void choose_destination(struct output *output)
{
	struct stat status;
	bool exists = !stat(output->name, &status);

	if (!strcmp(output->name, "-") || !strcmp(output->name, "/dev/stdout")) {
		use_stream(output, share_descriptor("1"));
		return;
	}
	follow_links(output);
	if (holds_descriptors(output->folder))
		use_stream(output, share_descriptor(basename(output->path)));
	else if (exists && !S_ISREG(status.st_mode))
		use_stream(output, open(output->name, O_WRONLY | O_APPEND | O_CLOEXEC));
	else
		prepare_file(output, exists ? &status : NULL);
}

struct output *output_open(const char *path)
{
	struct output *output = die_if_null(calloc(1, sizeof(*output)));

	if (!*path)
		die("npuctl: the name of an output file is empty");
	*output = (struct output){ .name = path, .fd = -1 };
	*outputs_end = output;
	outputs_end = &output->next;
	choose_destination(output);
	return output;
}

/* The data goes through ordinary memory, since some file systems cannot reach a device's mapping. */
void output_write(struct output *output, const void *data, size_t size)
{
	static uint8_t bounce[1 << 18];

	if (output->fd < 0)
		create_file(output);
	output->size += size;
	while (size) {
		size_t piece = size < sizeof(bounce) ? size : sizeof(bounce);
		ssize_t count = write(output->fd, memcpy(bounce, data, piece), piece);

		if (count < 0)
			cannot_write(output);
		data = (const uint8_t *)data + count;
		size -= count;
	}
}

void output_write_tensor(struct output *output, const struct npurt_tensor_info *tensor,
			 const void *data)
{
	char header[NPURT_TENSOR_HEADER_SIZE];

	output_write(output, header, npurt_tensor_file_header(tensor, output->name, header));
	output_write(output, data, tensor->size);
}

static ssize_t write_cookie(void *output, const char *data, size_t size)
{
	output_write(output, data, size);
	return size;
}

FILE *output_stream(struct output *output)
{
	return die_if_null(
		fopencookie(output, "w", (cookie_io_functions_t){ .write = write_cookie }));
}

/* A file system that writes late may report a failure only now, or only by coming up short. */
static void check_file(struct output *output)
{
	struct stat status;

	if (output->fd < 0)
		create_file(output);
	if (fsync(output->fd) || fstat(output->fd, &status))
		cannot_write(output);
	if (status.st_size != output->size)
		die("%s: cannot write: only %jd of %jd bytes were stored", output->name,
		    (intmax_t)status.st_size, (intmax_t)output->size);
}

/* A link cannot replace a file, so it takes a rename too. */
static void close_output(struct output *output)
{
	if (output->path && !output->temporary) {
		char *self = format_text(DESCRIPTORS "/%d", output->fd);

		output->temporary = temporary_name(output);
		if (linkat(AT_FDCWD, self, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW))
			cannot_write(output);
		free(self);
	}
	if (output->fd >= 0 && close(output->fd))
		cannot_write(output);
}

/* Commits those from @first up to @end. No signal may leave only some of them in place. */
static void commit(struct output *first, const struct output *end)
{
	for (struct output *output = first; output != end; output = output->next)
		if (output->path)
			check_file(output);

	hold_signals();
	for (struct output *output = first; output != end; output = output->next)
		close_output(output);
	for (struct output *output = first; output != end; output = output->next)
		if (output->path && rename(output->temporary, output->path))
			cannot_write(output);
	release_signals();
}

void outputs_commit(void)
{
	commit(outputs, NULL);
}

void output_keep(struct output *output)
{
	commit(output, output->next);
	/* Nothing is left for outputs_commit() or outputs_discard() to do. */
	free(output->folder);
	free(output->path);
	free(output->temporary);
	*output = (struct output){ .next = output->next, .name = output->name, .fd = -1 };
}

void write_file(const char *path, const void *data, size_t size)
{
	output_write(output_open(path), data, size);
}
