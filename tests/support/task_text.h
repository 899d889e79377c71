/* SPDX-License-Identifier: MIT */
/* A spatial task as one text, in which a line "== NAME" starts each file. */
#ifndef TEST_TASK_TEXT_H
#define TEST_TASK_TEXT_H

#include <npurt-mesh.h>
#include <stdio.h>
#include <string.h>

#define TASK_TEXT_FILES 260

static inline int task_from_text(const char *name, const char *text, size_t size,
				 unsigned int flags, struct npurt_program **program)
{
	struct npurt_task_file files[TASK_TEXT_FILES];
	char names[TASK_TEXT_FILES][32];
	const char *end = text + size, *at = memmem(text, size, "== ", 3);
	size_t count = 0;

	for (; at && count < TASK_TEXT_FILES; count++) {
		const char *body = memchr(at, '\n', end - at);

		if (!body)
			break;
		snprintf(names[count], sizeof(names[count]), "%.*s", (int)(body - at - 3), at + 3);
		body++;
		at = memmem(body, end - body, "== ", 3);
		files[count] = (struct npurt_task_file){ names[count], body, (at ?: end) - body };
	}
	return npurt_task_from_files(name, files, count, flags, program);
}

#endif /* TEST_TASK_TEXT_H */
