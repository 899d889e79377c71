// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "decode.h"

#define SIZE_AT offsetof(struct npu_desc_header, size)

static void print_value(json_object *value);

static void print_fields(json_object *fields, const char *separator)
{
	json_object_iter field;

	json_object_object_foreachC(fields, field) {
		printf("%s%s=", separator, field.key);
		print_value(field.val);
		separator = " ";
	}
}

/* A list's items each get a line. */
static void print_value(json_object *value)
{
	if (json_object_is_type(value, json_type_object)) {
		putchar('{');
		print_fields(value, "");
		putchar('}');
	} else if (json_object_is_type(value, json_type_array)) {
		putchar('[');
		for (size_t i = 0; i < json_object_array_length(value); i++) {
			json_object *item = json_object_array_get_idx(value, i);

			if (json_object_is_type(item, json_type_string))
				printf("\n%12s", "");
			else if (i)
				putchar(' ');
			print_value(item);
		}
		putchar(']');
	} else {
		print_text(stdout, json_object_get_string(value));
	}
}

/* Gives NULL, or what is wrong with it. */
static const char *read_descriptor(const uint8_t *bytes, size_t left, union npu_desc *desc)
{
	const struct npu_op_info *info = npu_op_info(bytes[0]);
	static char flaw[96];
	size_t units;

	if (!info) {
		snprintf(flaw, sizeof(flaw), "invalid opcode 0x%02x", bytes[0]);
		return flaw;
	}

	units = left > SIZE_AT ? bytes[SIZE_AT] : info->min_units;
	if (units < info->min_units || units > info->max_units) {
		snprintf(flaw, sizeof(flaw), "a %s cannot have a size of %zu units", info->name,
			 units);
	} else if (units * NPU_DESC_UNIT > left) {
		snprintf(flaw, sizeof(flaw), "the %s is cut short: %zu of its %zu bytes are there",
			 info->name, left, units * NPU_DESC_UNIT);
	} else {
		memset(desc, 0, sizeof(*desc));
		memcpy(desc, bytes, units * NPU_DESC_UNIT);
		return NULL;
	}
	return flaw;
}

/* Adds each descriptor to @list, or without one prints it. Gives the flaw at *offset, or NULL. */
static const char *dump_stream(struct bytes stream, json_object *list, size_t *offset)
{
	union npu_desc desc;

	for (*offset = 0; *offset < stream.size;
	     *offset += (size_t)desc.header.size * NPU_DESC_UNIT) {
		const char *flaw = read_descriptor(stream.data + *offset, stream.size - *offset,
						   &desc);
		json_object *fields;
		const char *name;

		if (flaw)
			return flaw;
		name = npu_op_info(desc.header.opcode)->name;
		fields = check_memory(json_object_new_object());
		if (list) {
			json_add(fields, "offset", json_object_new_uint64(*offset));
			json_add(fields, "type", json_object_new_string(name));
			decode_fields(fields, &desc);
			json_add(list, NULL, fields);
		} else {
			decode_fields(fields, &desc);
			printf("0x%06zx  %s", *offset, name);
			print_fields(fields, " ");
			putchar('\n');
			json_object_put(fields);
		}
	}
	return NULL;
}

static void print_section(const char *name, json_object *value)
{
	if (json_object_is_type(value, json_type_array)) {
		for (size_t i = 0; i < json_object_array_length(value); i++)
			print_section(i ? "" : name, json_object_array_get_idx(value, i));
		return;
	}
	printf("%-9s", name);
	print_fields(value, " ");
	putchar('\n');
}

/* A job's descriptors may be what was wrong with it, so a flaw in them is only reported. */
static void dump_coredump(const struct options *options, struct bytes file)
{
	struct bytes stream;
	json_object *all = decode_coredump(options->input, file, &stream);
	json_object_iter section;
	const char *flaw;
	size_t offset;

	if (options->json) {
		flaw = dump_stream(stream, json_child(all, "descriptors", json_object_new_array()),
				   &offset);
		if (flaw)
			json_add(all, "next_descriptor", json_object_new_string(flaw));
		json_print(all);
		return;
	}

	json_object_object_foreachC(all, section)
		print_section(section.key, section.val);
	flaw = dump_stream(stream, NULL, &offset);
	if (flaw)
		printf("0x%06zx  %s\n", offset, flaw);
	json_object_put(all);
}

static void dump_descriptors(const struct options *options, struct bytes file)
{
	json_object *list = options->json ? check_memory(json_object_new_array()) : NULL;
	size_t offset;
	const char *flaw = dump_stream(file, list, &offset);

	if (flaw)
		die("%s: offset 0x%zx: %s%s", options->input, offset, flaw,
		    npu_op_info(file.data[0]) ?
			    "" :
			    "; is this a descriptor stream, as compile and as write?");
	if (list)
		json_print(list);
}

int command_dump(const struct options *options)
{
	struct bytes file = read_whole(options->input);

	if (!file.size)
		die("%s: is empty", options->input);
	if (is_coredump(file))
		dump_coredump(options, file);
	else
		dump_descriptors(options, file);
	free(file.data);
	return EXIT_SUCCESS;
}
