// SPDX-License-Identifier: MIT
/* NumPy's .npy format: a magic string, a header that is a Python dict, and the elements. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "npuctl.h"

#define MAGIC "\x93NUMPY"
#define MAGIC_SIZE 6
#define MAX_AXES 64

struct shape {
	size_t axes, elements;
	size_t extent[MAX_AXES];
};

bool is_npy_path(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && !strcasecmp(dot, ".npy");
}

static const char *skip_blanks(const char *at)
{
	return at + strspn(at, " \t\n");
}

static const char *find_value(const char *path, const char *header, const char *key)
{
	const char *at = strstr(header, key);

	if (at) {
		at += strlen(key);
		at = skip_blanks(at + (*at == '\'' || *at == '"'));
	}
	if (!at || *at != ':')
		die("%s: the NumPy header has no %s", path, key);
	return skip_blanks(at + 1);
}

static void parse_shape(const char *path, const char *at, struct shape *shape)
{
	*shape = (struct shape){ .elements = 1 };
	for (at = *at == '(' ? skip_blanks(at + 1) : ""; *at != ')';) {
		char *end;
		size_t extent = strtoull(at, &end, 10);

		if (*at < '0' || *at > '9' || shape->axes == MAX_AXES ||
		    __builtin_mul_overflow(shape->elements, extent, &shape->elements))
			die("%s: the NumPy header has a bad shape", path);
		shape->extent[shape->axes++] = extent;
		at = end + strspn(end, "L, \t\n");
	}
}

/* Returns whether the elements are big-endian. */
static bool parse_descr(const char *path, const char *at, struct npy *npy)
{
	char order = '\0', *end;

	if (*at == '\'' || *at == '"') {
		at++;
		if (*at && strchr("<>|=", *at))
			order = *at++;
		npy->kind = *at;
	}
	if (!npy->kind || !strchr("biufV", npy->kind))
		die("%s: only arrays of plain numbers can be read", path);
	npy->item_size = strtoul(at + 1, &end, 10);
	if (!npy->item_size || npy->item_size > 16 || (*end != '\'' && *end != '"'))
		die("%s: the NumPy header has a bad descr", path);
	return order == '>';
}

/* Visits the elements in C order, keeping track of where each is stored. */
static void normalise(struct npy *npy, const uint8_t *from, const struct shape *shape, bool fortran,
		      bool big_endian)
{
	size_t index[MAX_AXES] = { 0 }, stride[MAX_AXES], size = npy->item_size, stored = 0;

	for (size_t axis = 0; axis < shape->axes; axis++)
		stride[axis] = axis ? stride[axis - 1] * shape->extent[axis - 1] : 1;

	for (size_t i = 0; i < shape->elements; i++) {
		const uint8_t *element = from + (fortran ? stored : i) * size;

		for (size_t byte = 0; byte < size; byte++)
			npy->data.data[i * size + byte] =
				element[big_endian ? size - 1 - byte : byte];
		for (size_t axis = shape->axes; axis--;) {
			stored += stride[axis];
			if (++index[axis] < shape->extent[axis])
				break;
			stored -= stride[axis] * shape->extent[axis];
			index[axis] = 0;
		}
	}
}

/* Returns the header as a string, and the offset of the elements. */
static char *read_header(const char *path, struct bytes file, size_t *data_offset)
{
	size_t length_size, start, length = 0;

	if (file.size < MAGIC_SIZE + 6 || memcmp(file.data, MAGIC, MAGIC_SIZE) != 0)
		die("%s: not a NumPy file; for raw bytes, use a name that does not end in .npy",
		    path);
	if (file.data[MAGIC_SIZE] < 1 || file.data[MAGIC_SIZE] > 3)
		die("%s: NumPy format %u is not known", path, file.data[MAGIC_SIZE]);

	length_size = file.data[MAGIC_SIZE] == 1 ? 2 : 4;
	start = MAGIC_SIZE + 2 + length_size;
	memcpy(&length, file.data + MAGIC_SIZE + 2, length_size);
	if (length > file.size - start)
		die("%s: the NumPy header is cut short", path);
	*data_offset = start + length;
	return check_memory(strndup((const char *)file.data + start, length));
}

struct npy npy_read(const char *path)
{
	struct bytes file = read_whole(path);
	struct npy npy = { 0 };
	struct shape shape;
	size_t offset;
	char *header = read_header(path, file, &offset);
	bool big_endian = parse_descr(path, find_value(path, header, "descr"), &npy);
	bool fortran = *find_value(path, header, "fortran_order") == 'T';

	parse_shape(path, find_value(path, header, "shape"), &shape);
	npy.data.size = file.size - offset;
	if (npy.data.size % npy.item_size || npy.data.size / npy.item_size != shape.elements)
		die("%s: its header promises %zu elements of %zu bytes, but %zu bytes follow", path,
		    shape.elements, npy.item_size, npy.data.size);

	npy.data.data = check_memory(malloc(npy.data.size + 1));
	if (fortran || big_endian)
		normalise(&npy, file.data + offset, &shape, fortran, big_endian);
	else
		memcpy(npy.data.data, file.data + offset, npy.data.size);
	free(header);
	free(file.data);
	return npy;
}

/* The dimensions multiply to a size in memory, so few of them are long. */
void npy_write_header(struct output *output, const char *descr, const size_t *dims, size_t rank)
{
	enum { SIZE = 128, PREFIX = MAGIC_SIZE + 4 };
	char header[SIZE + 1] = MAGIC "\x01", shape[62] = "", dict[SIZE];

	for (size_t i = 0, used = 0; i < rank && used < sizeof(shape); i++)
		used += snprintf(shape + used, sizeof(shape) - used, "%s%zu%s", i ? ", " : "",
				 dims[i], rank == 1 ? "," : "");
	snprintf(dict, sizeof(dict), "{'descr': '%.3s', 'fortran_order': False, 'shape': (%s), }",
		 descr, shape);
	header[MAGIC_SIZE + 2] = SIZE - PREFIX;
	snprintf(header + PREFIX, sizeof(header) - PREFIX, "%-*.*s\n", SIZE - PREFIX - 1,
		 SIZE - PREFIX - 1, dict);
	output_write(output, header, SIZE);
}
