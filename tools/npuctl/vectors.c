// SPDX-License-Identifier: MIT
/* vectors, which writes a file for each case, a list of them and a report of what they cover. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "npuctl.h"
#include "vectors.h"

/* There may be a million cases, which is too many to hold open until they can all be renamed. */
static void write_case(const char *folder, const char *file, struct vectors *vectors, size_t index)
{
	char *path = format_text("%s/%s", folder, file);
	FILE *out = fopen(path, "we");

	if (!out || !vectors_write_case(vectors, index, out) || fflush(out) || ferror(out) ||
	    fclose(out))
		die("%s: cannot write: %s", path, strerror(errno));
	free(path);
}

static void write_coverage(FILE *out, const struct coverage_point *points, size_t count)
{
	fputs("group\tpoint\thits\n", out);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s\t%s\t%ju\n", points[i].group, points[i].name,
			(uintmax_t)points[i].hits);
	fclose(out);
}

static void print_report(size_t cases, const struct coverage_point *points, size_t count)
{
	printf("%zu cases\n", cases);
	for (size_t first = 0, end = 0; first < count; first = end) {
		size_t covered = 0;

		for (; end < count && !strcmp(points[end].group, points[first].group); end++)
			covered += points[end].hits > 0;
		printf("%-18s %3zu of %3zu covered\n", points[first].group, covered, end - first);
		for (size_t i = first; i < end; i++)
			if (!points[i].hits)
				printf("    not covered: %s\n", points[i].name);
	}
}

static void print_json(size_t cases, const struct coverage_point *points, size_t count)
{
	json_object *root = die_if_null(json_object_new_object()), *coverage, *group = NULL;

	json_add_uint(root, "cases", cases);
	coverage = json_child(root, "coverage", json_object_new_object());
	for (size_t i = 0; i < count; i++) {
		if (!i || strcmp(points[i].group, points[i - 1].group) != 0)
			group = json_child(coverage, points[i].group, json_object_new_object());
		json_add_uint(group, points[i].name, points[i].hits);
	}
	json_print(root);
}

int command_vectors(const struct options *options)
{
	/* An output keeps its name until npuctl exits. */
	static char *list_path, *coverage_path;
	struct vectors *vectors = die_if_null(vectors_create(options->seed));
	size_t cases = vectors_directed_count() + options->programs, count;
	const struct coverage_point *points;
	FILE *list;

	if (!strcmp(options->output, "-"))
		die("npuctl: vectors writes a folder, which cannot go to the standard output");
	if (mkdir(options->output, 0777) && errno != EEXIST)
		die("%s: cannot make the folder: %s", options->output, strerror(errno));
	list_path = format_text("%s/cases.txt", options->output);
	coverage_path = format_text("%s/coverage.tsv", options->output);
	/* If this run fails, no list is left to pass a mixture of old and new cases for a set. */
	unlink(list_path);

	list = output_stream(output_open(list_path));
	for (size_t i = 0; i < cases; i++) {
		char file[VECTORS_NAME_SIZE];

		vectors_file_name(i, file);
		write_case(options->output, file, vectors, i);
		fprintf(list, "%s\n", file);
	}
	fclose(list);

	points = vectors_coverage(vectors, &count);
	write_coverage(output_stream(output_open(coverage_path)), points, count);
	if (options->json)
		print_json(cases, points, count);
	else
		print_report(cases, points, count);
	vectors_destroy(vectors);
	return EXIT_SUCCESS;
}
