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

/* Prints what failed and errno on the console, and powers off. */
_Noreturn void die(const char *what, const char *name);

/* Runs the command, relaying its input and output. Returns its status as a shell would. */
int run_command(int channel, const struct request *request);

#endif /* NPU_VM_GUEST_H */
