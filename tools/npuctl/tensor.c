// SPDX-License-Identifier: MIT
/* A program's buffer as an array of its type: seeding it, and its files. */
#include <stdlib.h>
#include <string.h>

#include "npuctl.h"

/* NumPy has no bf16 or fp8, so those travel as their bits. */
static const struct type {
	const char *name, *descr;
	size_t size;
	/* The kinds of NumPy array that can hold it. */
	const char *kinds;
	/* For a float: its fraction's width, and the exponent field of 1.0. */
	unsigned int fraction_bits, bias;
} types[] = {
	[NPURT_INT8] = { "int8", "|i1", 1, "biuV", 0, 0 },
	[NPURT_FP16] = { "fp16", "<f2", 2, "fuV", 10, 15 },
	[NPURT_BF16] = { "bf16", "<u2", 2, "iuV", 7, 127 },
	[NPURT_FP8] = { "fp8", "|u1", 1, "fiuV", 3, 7 },
	[NPURT_INT32] = { "int32", "<i4", 4, "iuV", 0, 0 },
	[NPURT_FP32] = { "fp32", "<f4", 4, "fuV", 23, 127 },
	[NPURT_INT16] = { "int16", "<i2", 2, "iuV", 0, 0 },
	[NPURT_INT64] = { "int64", "<i8", 8, "iuV", 0, 0 },
	[NPURT_FP64] = { "fp64", "<f8", 8, "fuV", 52, 1023 },
};

/* SplitMix64, at any point of its sequence. */
static uint64_t mix(uint64_t seed, uint64_t index)
{
	uint64_t z = seed + (index + 1) * 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

/* Small values, so that sums of products neither all saturate nor become NaN. */
static uint64_t seeded_element(const struct type *type, uint64_t random)
{
	uint64_t exponent = type->bias - 1 - (random >> 62), sign = random >> 61 & 1;

	if (!type->fraction_bits)
		return random % 9 - 4;
	return sign << (8 * type->size - 1) | exponent << type->fraction_bits |
	       (random & ((1ULL << type->fraction_bits) - 1));
}

/* An element depends on its address, so that buffers which overlap agree. */
void tensor_seed(const struct npurt_buffer_info *buffer, uint64_t seed)
{
	const struct type *type = &types[buffer->type];
	uint8_t *data = buffer->data;

	seed = mix(seed, 0);
	for (size_t at = 0; at < buffer->size; at += type->size) {
		uint64_t element = seeded_element(type, mix(seed, buffer->address + at));

		for (size_t byte = 0; byte < type->size; byte++)
			data[at + byte] = element >> 8 * byte;
	}
}

static const char *kind_name(char kind)
{
	switch (kind) {
	case 'f':
		return "float";
	case 'i':
		return "int";
	case 'u':
		return "uint";
	default:
		return kind == 'b' ? "bool" : "void";
	}
}

static struct bytes read_array(const char *path, const struct npurt_buffer_info *buffer)
{
	const struct type *type = &types[buffer->type];
	struct npy npy = npy_read(path);
	bool plain_bytes = npy.item_size == 1 && npy.kind == 'u';

	if (npy.data.size != buffer->size)
		die("%s: has %zu bytes (%zu of %s%zu), but buffer %s has %zu (%zu of %s)", path,
		    npy.data.size, npy.data.size / npy.item_size, kind_name(npy.kind),
		    8 * npy.item_size, buffer->name, buffer->size, buffer->size / type->size,
		    type->name);
	if (buffer->typed && !plain_bytes &&
	    (npy.item_size != type->size || !strchr(type->kinds, npy.kind)))
		die("%s: holds %s%zu, but the ops take buffer %s as %s; convert the array, "
		    "or view it as uint8 to pass its bytes as they are",
		    path, kind_name(npy.kind), 8 * npy.item_size, buffer->name, type->name);
	return npy.data;
}

void tensor_read(const char *path, const struct npurt_buffer_info *buffer)
{
	struct bytes bytes = is_npy_path(path) ? read_array(path, buffer) : read_whole(path);

	if (bytes.size != buffer->size)
		die("%s: has %zu bytes, but buffer %s has %zu", path, bytes.size, buffer->name,
		    buffer->size);
	memcpy(buffer->data, bytes.data, bytes.size);
	free(bytes.data);
}

static void write_shape(struct output *output, const struct npurt_buffer_info *buffer)
{
	const struct type *type = &types[buffer->type];
	size_t *dims = check_memory(calloc(buffer->rank + 2, sizeof(*dims)));
	size_t rank = buffer->dims ? buffer->rank : 1 + !!buffer->columns;

	dims[0] = buffer->size / type->size / (buffer->columns ?: 1);
	dims[1] = buffer->columns;
	for (size_t i = 0; buffer->dims && i < rank; i++)
		dims[i] = buffer->dims[i];
	npy_write_header(output, type->descr, dims, rank);
	free(dims);
}

void tensor_write(struct output *output, const char *path, const struct npurt_buffer_info *buffer)
{
	if (is_npy_path(path))
		write_shape(output, buffer);
	output_write(output, buffer->data, buffer->size);
}
