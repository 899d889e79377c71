/* SPDX-License-Identifier: MIT */
#ifndef NPU_VM_GUEST_H
#define NPU_VM_GUEST_H

#include <stdbool.h>
#include <sys/ioctl.h>

struct request {
	char *folder;
	char **arguments;
	char **variables;
	bool terminal;
	struct winsize window;
};

_Noreturn void power_off(void);
/* Prints what failed and errno on the console, and powers off. */
_Noreturn void die(const char *what, const char *name);
/* Prints a line on npu-vm's standard error. */
void tell_user(int channel, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* files.c */
void mount_or_die(const char *source, const char *target, const char *type, unsigned long flags,
		  const char *options);
void enter_host_files(const char *folder);
/* Makes the guest look again for the names in the host's /tmp. */
void refresh_tmp(void);
/* These are for when the command has ended. The second returns false if a write has failed. */
void name_discarded_files(int channel);
bool sync_host_folder(int channel);

/* Runs the command, relaying its input and output. Returns its status as a shell would. */
int run_command(int channel, const struct request *request);

#endif /* NPU_VM_GUEST_H */
