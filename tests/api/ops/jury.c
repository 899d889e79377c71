// SPDX-License-Identifier: MIT
#include <math.h>

#include "jury.h"

int jury_setup(void **state)
{
	static const char *const sims[] = { "sim", "sim:portable" };
	struct jury *jury = ref_alloc(1, sizeof(*jury));

	jury->rigs[jury->rig_count++] = rig_open(NULL);
	for (size_t i = 0; i < COUNT_OF(sims); i++)
		if (strcmp(sims[i], npurt_device_info(jury->rigs[0]->device)->name) != 0)
			jury->rigs[jury->rig_count++] = rig_open(sims[i]);
	jury->random = 1;
	*state = jury;
	return 0;
}

static void free_blocks(struct jury *jury)
{
	while (jury->buffer_count)
		free(jury->buffers[--jury->buffer_count].copy);
	for (size_t i = 0; i < jury->rig_count; i++)
		rig_free_buffers(jury->rigs[i]);
}

int jury_teardown(void **state)
{
	struct jury *jury = *state;

	free_blocks(jury);
	for (size_t i = 0; i < jury->rig_count; i++)
		rig_close(jury->rigs[i]);
	free(jury);
	return 0;
}

void jury_begin(struct jury *jury, const char *format, ...)
{
	va_list arguments;

	free_blocks(jury);
	va_start(arguments, format);
	vsnprintf(jury->label, sizeof(jury->label), format, arguments);
	va_end(arguments);
}

struct block jury_block(struct jury *jury, size_t size, size_t margin)
{
	size_t total = ((size + 2 * margin) / NPU_PAGE_SIZE + 1) * NPU_PAGE_SIZE;
	size_t start = total - margin - size;
	typeof(jury->buffers[0]) *buffer = &jury->buffers[jury->buffer_count];

	if (jury->buffer_count++ == JURY_BLOCKS)
		fail_test("too many blocks");
	buffer->copy = ref_alloc(total, 1);
	buffer->start = start;
	random_fill(&jury->random, buffer->copy, total);
	for (size_t i = 0; i < jury->rig_count; i++) {
		buffer->on[i] = rig_buffer(jury->rigs[i], NULL, total);
		/* The same calls give the same addresses, so one descriptor serves all. */
		assert_int_equal(buffer->on[i]->address, buffer->on[0]->address);
	}
	return (struct block){ buffer->copy + start, (uint8_t *)buffer->on[0]->data + start,
			       buffer->on[0]->address + start };
}

void jury_add(struct jury *jury, const struct npu_desc_header *header)
{
	for (size_t i = 0; i < jury->rig_count; i++)
		assert_ok(npurt_cmdbuf_add(jury->rigs[i]->cmdbuf, header,
					   header->size * NPU_DESC_UNIT));
}

static void compare_buffer(struct jury *jury, size_t index, size_t rig, const uint8_t *wanted,
			   const char *whose)
{
	const struct npurt_buffer_info *info = jury->buffers[index].on[rig];
	const uint8_t *got = info->data;
	size_t at = 0;

	if (!memcmp(got, wanted, info->size))
		return;
	while (got[at] == wanted[at])
		at++;
	fail_test("%s: byte %td of block %zu is 0x%02x on %s, but 0x%02x in %s", jury->label,
		  (ptrdiff_t)(at - jury->buffers[index].start), index, got[at],
		  npurt_device_info(jury->rigs[rig]->device)->name, wanted[at], whose);
}

const struct npurt_result *jury_run_to_fault(struct jury *jury, enum npu_error error)
{
	const struct npurt_result *first = &jury->rigs[0]->result;

	for (size_t i = 0; i < jury->rig_count; i++) {
		const struct npurt_result *result = &jury->rigs[i]->result;
		int ret;

		for (size_t b = 0; b < jury->buffer_count; b++)
			memcpy(jury->buffers[b].on[i]->data, jury->buffers[b].copy,
			       jury->buffers[b].on[i]->size);
		ret = rig_run(jury->rigs[i]);
		if (ret != (error ? -EIO : 0) || result->error != error)
			fail_test("%s: expected %s, but got %s", jury->label, npu_error_name(error),
				  ret ? npurt_error()->text : "none");
		assert_int_equal(result->detail, first->detail);
		assert_int_equal(result->cycles, first->cycles);
		for (size_t b = 0; i && b < jury->buffer_count; b++)
			compare_buffer(jury, b, i, jury->buffers[b].on[0]->data,
				       "the default device");
	}
	return first;
}

void jury_run(struct jury *jury)
{
	jury_run_to_fault(jury, NPU_ERR_NONE);
}

void jury_compare(struct jury *jury)
{
	for (size_t b = 0; b < jury->buffer_count; b++)
		compare_buffer(jury, b, 0, jury->buffers[b].copy, "the reference");
}

void jury_refuse(struct jury *jury, const struct npu_desc_header *header, size_t offset)
{
	jury_add(jury, header);
	assert_int_equal(jury_run_to_fault(jury, NPU_ERR_BAD_DESCRIPTOR)->detail, offset);
	jury_compare(jury);
}

double jury_vec(struct jury *jury, struct ref_vec vec, struct block dst, struct block src)
{
	const struct npu_desc_vec desc = {
		.header = { NPU_OP_VEC, NPU_FLAGS(vec.type, vec.op), 1, 0,
			    vec.rms ? NPU_VEC_RMS : 0 },
		.src = src.address,
		.dst = dst.address,
		.bytes = vec.bytes,
		.row_bytes = vec.row_bytes,
	};
	double worst;

	jury_add(jury, &desc.header);
	jury_run(jury);
	vec.src = src.bytes;
	vec.dst = dst.bytes;
	worst = ref_vec(&vec, dst.device);
	if (worst > 1)
		fail_test("%s: the error is %g times the allowance", jury->label, worst);
	jury_compare(jury);
	return worst;
}

/* Rounded up, so that each figure is a bound. */
void print_errors(const char *op, const double worst[REF_NARROW_TYPES])
{
	printf("# largest error | %-13s |", op);
	for (int type = 0; type < REF_NARROW_TYPES; type++)
		printf(" %s %.2f |", npu_dtype_name(type), ceil(worst[type] * 100) / 100);
	putchar('\n');
}
