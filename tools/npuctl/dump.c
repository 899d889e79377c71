// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "decode.h"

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
		fputs(json_object_get_string(value), stdout);
	}
}

static const struct npu_op_info *read_descriptor(const char *path, struct bytes file, size_t offset,
						 union npu_desc *desc)
{
	const struct npu_op_info *info = npu_op_info(file.data[offset]);
	size_t left = file.size - offset, units;

	if (!info)
		die("%s: offset 0x%zx: invalid opcode 0x%02x%s", path, offset, file.data[offset],
		    offset ? "" : "; is this a descriptor stream, as compile and as write?");
	units = left >= sizeof(desc->header) ?
			file.data[offset + offsetof(struct npu_desc_header, size)] :
			1;
	if (units < info->min_units || units > info->max_units)
		die("%s: offset 0x%zx: a %s cannot have a size of %zu units", path, offset,
		    info->name, units);
	if (units * NPU_DESC_UNIT > left)
		die("%s: offset 0x%zx: the %s is cut short: %zu of its %zu bytes are there", path,
		    offset, info->name, left, units * NPU_DESC_UNIT);

	memset(desc, 0, sizeof(*desc));
	memcpy(desc, file.data + offset, units * NPU_DESC_UNIT);
	return info;
}

int command_dump(const struct options *options)
{
	json_object *all = check_memory(json_object_new_array());
	struct bytes file = read_whole(options->input);
	union npu_desc desc;

	for (size_t offset = 0; offset < file.size;
	     offset += (size_t)desc.header.size * NPU_DESC_UNIT) {
		const struct npu_op_info *info = read_descriptor(options->input, file, offset,
								 &desc);
		json_object *fields = check_memory(json_object_new_object());

		if (options->json) {
			json_add(fields, "offset", json_object_new_uint64(offset));
			json_add(fields, "type", json_object_new_string(info->name));
			decode_fields(fields, &desc);
			json_add(all, NULL, fields);
		} else {
			decode_fields(fields, &desc);
			printf("0x%06zx  %s", offset, info->name);
			print_fields(fields, " ");
			putchar('\n');
			json_object_put(fields);
		}
	}

	if (options->json)
		json_print(all);
	else
		json_object_put(all);
	free(file.data);
	return EXIT_SUCCESS;
}
