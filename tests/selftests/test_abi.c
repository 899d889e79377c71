// SPDX-License-Identifier: MIT
/* The rules that every ioctl shares, tried on each. */
#include <sys/mman.h>

#include "fixture.h"
#include "requests.h"

static unsigned long with_size(unsigned long number, size_t size)
{
	return _IOC(_IOC_DIR(number), _IOC_TYPE(number), _IOC_NR(number), size);
}

NPU_TEST(the_table_has_every_ioctl)
{
	EXPECT_EQ(-EINVAL, call(C, DRM_IO(DRM_COMMAND_BASE + REQUEST_COUNT), NULL));
	for (unsigned int i = 0; i < REQUEST_COUNT; i++)
		EXPECT_EQ(DRM_COMMAND_BASE + i, _IOC_NR(make_request(C, i).number));
}

NPU_TEST(every_undefined_flag_is_refused)
{
	for (unsigned int i = 0; i < REQUEST_COUNT; i++) {
		struct request good = make_request(C, i);

		for (uint32_t flag = 1; flag; flag <<= 1) {
			struct request bad = good;

			if (flag & good.defined_flags)
				continue;
			bad.args.words[good.flags / 4] |= flag;
			EXPECT_EQ(-EINVAL, send_request(C, &bad))
			TH_LOG("%s, flag %#x", good.name, flag);
		}
		EXPECT_EQ(0, send_request(C, &good)) TH_LOG("%s", good.name);
	}
}

NPU_TEST(every_byte_of_padding_must_be_zero)
{
	for (unsigned int i = 0; i < REQUEST_COUNT; i++) {
		struct request good = make_request(C, i);

		for (size_t at = good.pad; at < good.pad + good.pad_size; at++) {
			struct request bad = good;

			((uint8_t *)&bad.args)[at] = 0x80;
			EXPECT_EQ(-EINVAL, send_request(C, &bad))
			TH_LOG("%s, byte %zu", good.name, at);
		}
		EXPECT_EQ(0, send_request(C, &good)) TH_LOG("%s", good.name);
	}
}

NPU_TEST(an_id_that_the_file_does_not_hold_is_refused)
{
	static const uint32_t ids[] = { 0, 1000, INT32_MAX, UINT32_MAX };

	for (unsigned int i = 0; i < REQUEST_COUNT; i++) {
		struct request bad = make_request(C, i);

		for (size_t n = 0; bad.names_object && n < sizeof(ids) / sizeof(ids[0]); n++) {
			bad.args.words[0] = ids[n];
			EXPECT_EQ(-ENOENT, send_request(C, &bad))
			TH_LOG("%s, id %u", bad.name, ids[n]);
		}
	}
}

NPU_TEST(a_bad_pointer_is_refused)
{
	uint8_t *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			      -1, 0);
	const uintptr_t pointers[] = { 0, (uintptr_t)pages + PAGE - 4, 0xffff888000000000, -4UL };

	ASSERT_EQ(0, mprotect(pages + PAGE, PAGE, PROT_NONE));
	for (size_t n = 0; n < sizeof(pointers) / sizeof(pointers[0]); n++) {
		const struct drm_npu_array array = { sizeof(struct drm_npu_job), 2, pointers[n] };
		struct drm_npu_job job = copy_job(C);

		for (unsigned int i = 0; i < REQUEST_COUNT; i++)
			EXPECT_EQ(-EFAULT, call(C, make_request(C, i).number, (void *)pointers[n]));
		EXPECT_EQ(-EFAULT, npu(C, DEV_QUERY, dev_query, .size = 8, .pointer = pointers[n]));
		EXPECT_EQ(-EFAULT, npu(C, SUBMIT, submit, C->queue, .jobs = array));
		job.syncs = array;
		EXPECT_EQ(-EFAULT, submit(C, C->queue, job));
	}
}

NPU_TEST(sums_and_products_that_overflow_are_refused)
{
	struct drm_npu_job job = copy_job(C);
	const uintptr_t at = (uintptr_t)&job;

	EXPECT_EQ(-E2BIG, npu(C, SUBMIT, submit, C->queue, 0, { 1U << 31, 2, at }));
	EXPECT_EQ(-EINVAL, npu(C, SUBMIT, submit, C->queue, 0, { 64, 1U << 26, at }));
	EXPECT_EQ(-EINVAL, npu(C, SUBMIT, submit, C->queue, 0, { 0, 1, at }));
	job.syncs = (struct drm_npu_array){ sizeof(struct drm_npu_sync), 1U << 28, at };
	EXPECT_EQ(-EINVAL, submit(C, C->queue, job));
	job = (struct drm_npu_job){ .vm = C->vm, .address = (1ULL << 48) - 32, .size = -32U };
	EXPECT_EQ(-EINVAL, submit(C, C->queue, job));

	EXPECT_EQ(-ENOMEM, npu(C, BO_CREATE, bo_create, .size = -PAGE + 1));
	EXPECT_EQ(-ENOMEM, npu(C, BO_CREATE, bo_create, .size = PAGE << 32));
	EXPECT_EQ(-EINVAL, bind_at(C, C->data.handle, PAGE, -PAGE, 0));
	EXPECT_EQ(-EINVAL, npu(C, VM_UNBIND, vm_unbind, C->vm, 0, DATA, -DATA));
	EXPECT_EQ(-EINVAL, npu(C, VM_UNBIND, vm_unbind, C->vm, 0, DATA, 0));
	EXPECT_EQ(-EINVAL, npu(C, JOB_WAIT, job_wait, C->queue, .seqno = UINT64_MAX));
	EXPECT_TRUE(works(C));
}

/* As from a release whose structure ended earlier: what follows is neither read nor written. */
NPU_TEST(a_shorter_structure_works)
{
	for (unsigned int i = 0; i < REQUEST_COUNT; i++) {
		struct request request = make_request(C, i);
		size_t words = _IOC_SIZE(request.number) / 4;

		ASSERT_GT(words, 1);
		while (words > 1 && !request.args.words[words - 1])
			request.args.words[--words] = UINT32_MAX;
		request.number = with_size(request.number, 4 * words);
		EXPECT_EQ(0, send_request(C, &request)) TH_LOG("%s", request.name);
		for (; words < _IOC_SIZE(make_request(C, i).number) / 4; words++)
			EXPECT_EQ(UINT32_MAX, request.args.words[words]) TH_LOG("%s", request.name);
	}
}

NPU_TEST(a_longer_structure_works)
{
	for (unsigned int i = 0; i < REQUEST_COUNT; i++) {
		struct request request = make_request(C, i);

		request.number = with_size(request.number, sizeof(request.args));
		EXPECT_EQ(0, send_request(C, &request)) TH_LOG("%s", request.name);
	}
}

TEST_HARNESS_MAIN
