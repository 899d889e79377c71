// SPDX-License-Identifier: MIT
/* The guest's file systems, most of which are the host's. */
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guest.h"

#define OPTIONS_9P "trans=virtio,version=9p2000.L,msize=512000,access=client"
#define TMP_MEMORY "/dev/.tmp"
#define MAX_NAMED_FILES 3

/* The overlay on /tmp, for fsconfig(). */
static int tmp_overlay = -1;
/* The folder that holds what the guest has written there. */
static int tmp_changes = -1;
static int host_folder = -1;

void mount_or_die(const char *source, const char *target, const char *type, unsigned long flags,
		  const char *options)
{
	if (mount(source, target, type, flags, options))
		die("mount", target);
}

static void mount_kernel_files(void)
{
	static const char *const links[][2] = {
		{ "/proc/self/fd", "/dev/fd" },
		{ "/proc/self/fd/0", "/dev/stdin" },
		{ "/proc/self/fd/1", "/dev/stdout" },
		{ "/proc/self/fd/2", "/dev/stderr" },
	};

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
}

/* What the guest writes lies over the host's files. A kernel with no overlayfs has only those. */
static void make_tmp_writable(void)
{
	mkdir(TMP_MEMORY, 0700);
	mount_or_die("tmpfs", TMP_MEMORY, "tmpfs", 0, NULL);
	if (mkdir(TMP_MEMORY "/work", 0700) || mkdir(TMP_MEMORY "/upper", 0700) ||
	    chmod(TMP_MEMORY "/upper", 01777))
		die("fill", TMP_MEMORY);
	if (!mount("overlay", "/tmp", "overlay", 0,
		   "lowerdir=/tmp,upperdir=" TMP_MEMORY "/upper,workdir=" TMP_MEMORY "/work"))
		tmp_overlay = fspick(AT_FDCWD, "/tmp", FSPICK_CLOEXEC);
	else if (errno != ENODEV)
		die("mount", "/tmp");
	tmp_changes = open(TMP_MEMORY "/upper", O_RDONLY | O_CLOEXEC);
	umount2(TMP_MEMORY, MNT_DETACH);
	rmdir(TMP_MEMORY);
}

/*
 * An overlay remembers each name that it has looked up, even one that was not there. Configuring
 * it again, with no change, drops those that are not in use.
 */
void refresh_tmp(void)
{
	fsconfig(tmp_overlay, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0);
}

void enter_host_files(const char *folder)
{
	/*
	 * The host may change any file, so one is cached only while it is in use. With no cache at
	 * all, read() could not fill a device's buffer, whose pages the kernel will not pin.
	 */
	mount_or_die("root", "/host", "9p", MS_RDONLY, OPTIONS_9P ",cache=readahead");
	mount_or_die("/dev", "/host/dev", NULL, MS_MOVE, NULL);
	if (chdir("/host") || mount(".", "/", NULL, MS_MOVE, NULL) || chroot("."))
		die("enter", "the host's files");
	mount_kernel_files();
	make_tmp_writable();

	/*
	 * A write that waited in the cache could fail unseen, so each is synced. Going around the
	 * cache would not do: Linux 6.12 then reports a failed write as whole, or as of no bytes.
	 */
	mount_or_die("folder", folder, "9p", MS_SYNCHRONOUS, OPTIONS_9P ",cache=mmap");
	if (chdir(folder))
		die("enter", folder);
	host_folder = open(".", O_RDONLY | O_CLOEXEC);
}

/* An output that was meant for the host's /tmp would otherwise vanish without a word. */
void name_discarded_files(int channel)
{
	FTS *tree = fchdir(tmp_changes) ? NULL :
					  fts_open((char *[]){ ".", NULL }, FTS_PHYSICAL, NULL);
	unsigned int count = 0;

	if (!tree)
		return;
	for (const FTSENT *entry; (entry = fts_read(tree));)
		if (entry->fts_info == FTS_F && count++ < MAX_NAMED_FILES)
			tell_user(channel, "/tmp%s is discarded; only the current folder is kept",
				  entry->fts_path + 1);
	if (count > MAX_NAMED_FILES)
		tell_user(channel, "discarded %u more in /tmp", count - MAX_NAMED_FILES);
	fts_close(tree);
}

/* A write through a mapping fails too late for its program to be told. */
bool sync_host_folder(int channel)
{
	if (!syncfs(host_folder))
		return true;
	tell_user(channel, "a write in the current folder failed: %s", strerror(errno));
	return false;
}
