// SPDX-License-Identifier: MIT
/* Copies, strided and N-dimensional DMAs, gathers and scatters. */
#include "jury.h"

#define PAGE ((size_t)NPU_PAGE_SIZE)

static void add_copy(struct jury *jury, uint64_t dst, uint64_t src, size_t bytes)
{
	const struct npu_desc_copy desc = { { NPU_OP_DMA_COPY, 0, 1, 0, 0 }, src, dst, bytes, 0 };

	jury_add(jury, &desc.header);
}

static void test_copy(void **state)
{
	static const size_t sizes[] = { 0, 1, 31, 64, PAGE - 1, PAGE, PAGE + 1, 70 * PAGE + 5 };
	static const size_t margins[] = { 0, 1, JURY_MARGIN, PAGE - 1 };
	struct jury *jury = *state;

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		for (size_t n = 0; n < 2 * COUNT_OF(margins); n++) {
			struct block src, dst;

			jury_begin(jury, "copy of %zu, placing %zu", sizes[i], n);
			src = jury_block(jury, sizes[i], n % 2 * 7);
			dst = jury_block(jury, sizes[i], margins[n / 2]);
			add_copy(jury, dst.address, src.address, sizes[i]);
			jury_run(jury);
			ref_move_rows(dst.bytes, src.bytes, sizes[i], NULL, 0);
			jury_compare(jury);
		}
	}
}

static void test_copy_overlaps_as_memmove_does(void **state)
{
	size_t size = 70 * PAGE + 77;
	const size_t gaps[] = { 0, 1, 63, PAGE - 1, PAGE, PAGE + 1, size - 1, size };
	struct jury *jury = *state;

	for (size_t n = 0; n < 2 * COUNT_OF(gaps); n++) {
		size_t gap = gaps[n / 2], dst = n % 2 ? gap : 0, src = gap - dst;
		struct block block;

		jury_begin(jury, "copy from %zu to %zu", src, dst);
		block = jury_block(jury, size + gap, n % 3 * JURY_MARGIN);
		add_copy(jury, block.address + dst, block.address + src, size);
		jury_run(jury);
		ref_move_rows(block.bytes + dst, block.bytes + src, size, NULL, 0);
		jury_compare(jury);
	}
}

static void check_strided(struct jury *jury, size_t row_bytes, struct ref_level level)
{
	struct npu_desc_strided desc = { .header = { NPU_OP_DMA_STRIDED, 0, 1 },
					 .row_bytes = row_bytes,
					 .rows = level.count,
					 .src_stride = level.src_stride,
					 .dst_stride = level.dst_stride };
	size_t gaps = level.count ? level.count - 1 : 0;
	struct block src, dst;

	jury_begin(jury, "%zu rows of %zu, strides %td and %td", level.count, row_bytes,
		   level.src_stride, level.dst_stride);
	src = jury_block(jury, gaps * level.src_stride + row_bytes, 0);
	dst = jury_block(jury, gaps * level.dst_stride + row_bytes, JURY_MARGIN);
	desc.src = src.address;
	desc.dst = dst.address;
	jury_add(jury, &desc.header);
	jury_run(jury);
	ref_move_rows(dst.bytes, src.bytes, row_bytes, &level, 1);
	jury_compare(jury);
}

static void test_strided(void **state)
{
	check_strided(*state, 16, (struct ref_level){ 8, 32, 16 });
	check_strided(*state, 101, (struct ref_level){ 300, 255, 128 });
	check_strided(*state, 3, (struct ref_level){ UINT16_MAX, 7, 5 });
	check_strided(*state, UINT16_MAX, (struct ref_level){ 1, 9, 9 });
	/* A stride of 0 is literal: it repeats a row, or leaves only the last. */
	check_strided(*state, 40, (struct ref_level){ 200, 0, 41 });
	check_strided(*state, 40, (struct ref_level){ 200, 41, 0 });
	check_strided(*state, 40, (struct ref_level){ 0, 50, 50 });
	check_strided(*state, 0, (struct ref_level){ 40, 50, 50 });
}

/* Turns a side's extent so far into the next level's stride, of either sign. */
static ptrdiff_t next_stride(struct jury *jury, size_t count, size_t *extent, size_t *first)
{
	ptrdiff_t stride = (ptrdiff_t)*extent + random_between(&jury->random, 0, 300);
	bool backward = random_u32(&jury->random) % 3 == 0;

	*extent += (count - 1) * stride;
	*first += backward ? (count - 1) * stride : 0;
	return backward ? -stride : stride;
}

static void check_nd(struct jury *jury, size_t number)
{
	struct npu_desc_nd desc = { .header = { NPU_OP_DMA_ND, 0, 3 } };
	size_t row_bytes = random_between(&jury->random, 1, number % 8 ? 90 : 5000);
	size_t src_size = row_bytes, dst_size = row_bytes, src_first = 0, dst_first = 0;
	struct ref_level levels[NPU_ADDRESS_LEVELS];
	struct block src, dst;

	jury_begin(jury, "dma_nd %zu", number);
	for (size_t i = 0; i < NPU_ADDRESS_LEVELS; i++) {
		struct ref_level *level = &levels[i];

		desc.level[i].count = random_between(&jury->random, 0, 4);
		level->count = desc.level[i].count ? desc.level[i].count : 1;
		level->dst_stride = next_stride(jury, level->count, &dst_size, &dst_first);
		level->src_stride = 0;
		if (number % 7 != i)
			level->src_stride = next_stride(jury, level->count, &src_size, &src_first);
		desc.level[i].src_stride = level->src_stride;
		desc.level[i].dst_stride = level->dst_stride;
	}
	src = jury_block(jury, src_size, 0);
	dst = jury_block(jury, dst_size, JURY_MARGIN);
	desc.src = src.address + src_first;
	desc.dst = dst.address + dst_first;
	desc.row_bytes = row_bytes;
	jury_add(jury, &desc.header);
	jury_run(jury);
	ref_move_rows(dst.bytes + dst_first, src.bytes + src_first, row_bytes, levels,
		      NPU_ADDRESS_LEVELS);
	jury_compare(jury);
}

static void test_nd(void **state)
{
	for (size_t i = 0; i < sample_in_guest(300, 20); i++)
		check_nd(*state, i);
}

struct list {
	const struct ref_piece *pieces;
	size_t count, entry_size;
};

/* With no @packed block, the other side is the staging memory. Returns the list's address. */
static uint64_t add_list(struct jury *jury, enum npu_opcode opcode, struct list list,
			 struct block memory, const struct block *packed)
{
	struct block entries = jury_block(jury, list.count * list.entry_size, 0);
	const struct npu_desc_list desc = {
		.header = { opcode, packed ? NPU_LIST_HAS_ADDRESS : 0, 1 },
		.list = entries.address,
		.count = list.count,
		.entry_size = list.entry_size,
		.address = packed ? packed->address : 0,
	};

	/* The rest of an entry stays random, and must be ignored. */
	for (size_t i = 0; i < list.count; i++) {
		uint8_t *entry = entries.bytes + i * list.entry_size;

		memcpy(entry, &(uint64_t){ memory.address + list.pieces[i].offset }, 8);
		memcpy(entry + 8, &(uint32_t){ list.pieces[i].size }, 4);
	}
	jury_add(jury, &desc.header);
	return entries.address;
}

static size_t random_pieces(struct jury *jury, struct ref_piece *pieces, size_t count, size_t room)
{
	size_t total = 0;

	for (size_t i = 0; i < count; i++) {
		pieces[i].size = random_between(&jury->random, 0, i % 50 ? 40 : 3 * PAGE);
		pieces[i].offset = random_u32(&jury->random) % (room - pieces[i].size + 1);
		total += pieces[i].size;
	}
	return total;
}

/* Gathers, then scatters the same bytes in the opposite order. */
static void check_lists(struct jury *jury, size_t count, size_t entry_size, bool staged)
{
	struct ref_piece *from = ref_alloc(2 * count, sizeof(*from)), *to = from + count;
	size_t room = 9 * PAGE, total = random_pieces(jury, from, count, room);
	uint8_t *staging = ref_alloc(total, 1);
	struct block src, dst, packed;

	jury_begin(jury, "%zu entries of %zu%s", count, entry_size, staged ? ", staged" : "");
	src = jury_block(jury, room, 0);
	dst = jury_block(jury, room, JURY_MARGIN);
	packed = jury_block(jury, total, JURY_MARGIN);
	for (size_t i = 0; i < count; i++)
		to[i] = from[count - 1 - i];
	add_list(jury, NPU_OP_DMA_GATHER, (struct list){ from, count, entry_size }, src,
		 staged ? NULL : &packed);
	add_list(jury, NPU_OP_DMA_SCATTER, (struct list){ to, count, entry_size }, dst,
		 staged ? NULL : &packed);
	jury_run(jury);

	ref_gather(staged ? staging : packed.bytes, src.bytes, from, count);
	ref_scatter(dst.bytes, staged ? staging : packed.bytes, to, count);
	jury_compare(jury);
	free(staging);
	free(from);
}

static void test_gather_and_scatter(void **state)
{
	static const size_t counts[] = { 0, 1, 3, 700 }, entry_sizes[] = { 16, 17, 100 };

	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		for (size_t n = 0; n < COUNT_OF(entry_sizes); n++) {
			check_lists(*state, counts[i], entry_sizes[n], false);
			check_lists(*state, counts[i], entry_sizes[n], true);
		}
	}
}

/* Fills the staging memory exactly in its first two entries. The third is one byte too many. */
static const struct ref_piece overflowing[] = { { 5, NPU_STAGING_SIZE - 5 }, { 0, 5 }, { 0, 1 } };

/* A new job scatters all of the staging memory, which must give zeros. */
static void check_staging_is_zero(struct jury *jury, struct block dst)
{
	add_list(jury, NPU_OP_DMA_SCATTER, (struct list){ overflowing, 2, 16 }, dst, NULL);
	jury_run(jury);
	memset(dst.bytes, 0, NPU_STAGING_SIZE);
	jury_compare(jury);
}

static void test_staging_holds_its_size_for_one_job(void **state)
{
	const struct ref_piece whole = { 0, NPU_STAGING_SIZE };
	struct jury *jury = *state;
	struct block src, dst;

	jury_begin(jury, "full staging");
	src = jury_block(jury, NPU_STAGING_SIZE, 0);
	dst = jury_block(jury, NPU_STAGING_SIZE, JURY_MARGIN);
	add_list(jury, NPU_OP_DMA_GATHER, (struct list){ overflowing, 2, 16 }, src, NULL);
	add_list(jury, NPU_OP_DMA_SCATTER, (struct list){ &whole, 1, 16 }, dst, NULL);
	jury_run(jury);
	ref_gather(dst.bytes, src.bytes, overflowing, 2);
	jury_compare(jury);
	check_staging_is_zero(jury, dst);
}

static void test_staging_overflow_names_the_entry(void **state)
{
	const struct list list = { overflowing, 3, 24 };
	struct jury *jury = *state;
	struct block block;

	jury_begin(jury, "staging overflow");
	block = jury_block(jury, NPU_STAGING_SIZE, 0);
	for (int opcode = NPU_OP_DMA_SCATTER; opcode >= NPU_OP_DMA_GATHER; opcode--) {
		uint64_t entries = add_list(jury, opcode, list, block, NULL);

		assert_int_equal(jury_run_to_fault(jury, NPU_ERR_STAGING_FULL)->address,
				 entries + 2 * list.entry_size);
	}
	check_staging_is_zero(jury, block);
}

static void test_fault_names_the_address_and_the_side(void **state)
{
	struct jury *jury = *state;
	struct block small, large;

	jury_begin(jury, "copy past the end");
	small = jury_block(jury, 100, 0);
	large = jury_block(jury, 101, 0);
	for (int write = 0; write < 2; write++) {
		const struct npurt_result *result;

		add_copy(jury, (write ? small : large).address, (write ? large : small).address,
			 101);
		result = jury_run_to_fault(jury, NPU_ERR_DMA_FAULT);
		assert_int_equal(result->address, small.address + 100);
		assert_int_equal(result->detail,
				 NPU_FAULT_UNMAPPED | (write ? NPU_FAULT_WRITE : 0));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		jury_test(test_copy),
		jury_test(test_copy_overlaps_as_memmove_does),
		jury_test(test_strided),
		jury_test(test_nd),
		jury_test(test_gather_and_scatter),
		jury_test(test_staging_holds_its_size_for_one_job),
		jury_test(test_staging_overflow_names_the_entry),
		jury_test(test_fault_names_the_address_and_the_side),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
