// SPDX-License-Identifier: MIT
/* Fails each allocation and user copy in turn. Needs a kernel with fault injection. */
#include <err.h>

#include "fixture.h"
#include "foreign.h"
#include "requests.h"

#define KNOBS "/sys/kernel/debug/"

/*
 * A slab that needs a new page allocates too, so the same number strikes different places from
 * call to call. With one try for each number, a sweep often steps over a place.
 */
#define TRIES 3

struct outcome {
	int ret;
	/* False once the number is past the call's last allocation. */
	bool happened;
	/* The failure has left the client unable to go on. */
	bool harmed;
};

/* Makes a call on @subject, with its @nth allocation or user copy failing. */
typedef struct outcome attempt_fn(unsigned int nth, int subject);

static int fail_nth_fd = -1;

/* By default, an allocation that may sleep is spared, and each failure prints a trace. */
static void prepare(void)
{
	static const char *const settings[][2] = {
		{ "failslab/ignore-gfp-wait", "0" },
		{ "failslab/verbose", "0" },
		{ "fail_page_alloc/ignore-gfp-wait", "0" },
		{ "fail_page_alloc/ignore-gfp-highmem", "0" },
		{ "fail_page_alloc/min-order", "0" },
		{ "fail_page_alloc/verbose", "0" },
		{ "fail_usercopy/verbose", "0" },
	};

	for (size_t i = 0; i < sizeof(settings) / sizeof(settings[0]); i++)
		if (write_text(text(KNOBS "%s", settings[i][0]), settings[i][1]))
			err(EXIT_FAILURE, "run this on the debug kernel: %s", settings[i][0]);
	fail_nth_fd = open("/proc/self/fail-nth", O_RDWR | O_CLOEXEC);
}

static void arm(unsigned int nth)
{
	const char *number = text("%u", nth);

	if (pwrite(fail_nth_fd, number, strlen(number), 0) < 0)
		err(EXIT_FAILURE, "fail-nth");
}

/* Returns whether the failure had happened. If not, it may strike these very calls. */
static bool disarm(void)
{
	char left[16];
	bool happened = pread(fail_nth_fd, left, sizeof(left), 0) > 0 && left[0] == '0';

	while (pwrite(fail_nth_fd, "0", 1, 0) < 0)
		continue;
	return happened;
}

/* Some callers get by without the memory, and shmem calls a missing inode ENOSPC. */
static bool is_clean(int ret)
{
	return !ret || ret == -ENOMEM || ret == -ENOSPC || ret == -EFAULT;
}

/* Returns how many numbers made the call fail. */
static unsigned int sweep(struct __test_metadata *_metadata, attempt_fn *attempt, int subject)
{
	unsigned int refusals = 0;
	bool happened = true;

	for (unsigned int nth = 1; happened; nth++) {
		bool refused = false;

		happened = false;
		for (int i = 0; i < TRIES; i++) {
			struct outcome outcome = attempt(nth, subject);

			EXPECT_TRUE(outcome.happened ? is_clean(outcome.ret) : !outcome.ret)
			TH_LOG("%d, failure %u: %s", subject, nth, strerror(-outcome.ret));
			EXPECT_FALSE(outcome.harmed) TH_LOG("%d, failure %u", subject, nth);
			happened |= outcome.happened;
			refused |= !!outcome.ret;
		}
		refusals += refused;
	}
	return refusals;
}

static struct outcome try_ioctl(unsigned int nth, int index)
{
	struct request request, again;
	struct outcome outcome = { 0 };
	struct client client;

	client_open(&client);
	again = request = make_request(&client, index);
	arm(nth);
	outcome.ret = send_request(&client, &request);
	outcome.happened = disarm();

	/* EFAULT can come from copying out the answer of a call that worked. */
	if (outcome.ret && outcome.ret != -EFAULT)
		outcome.harmed = send_request(&client, &again);
	outcome.harmed |= !works(&client);
	client_close(&client);
	return outcome;
}

TEST_F_TIMEOUT(npu, each_ioctl_unwinds, 600)
{
	prepare();
	for (int i = 0; i < REQUEST_COUNT; i++) {
		unsigned int refusals = sweep(_metadata, try_ioctl, i);

		EXPECT_NE(0, refusals) TH_LOG("ioctl %d", i);
	}
}

static struct outcome try_importing(unsigned int nth, int vgem)
{
	int dma_buf = dma_buf_export(vgem, vgem_create(vgem, PAGE), PAGE).fd;
	struct drm_prime_handle import = { .fd = dma_buf };
	struct outcome outcome = { 0 };
	struct client client;

	client_open(&client);
	arm(nth);
	outcome.ret = call(&client, DRM_IOCTL_PRIME_FD_TO_HANDLE, &import) ?:
			      bind_at(&client, import.handle, UNMAPPED, PAGE, 0);
	outcome.happened = disarm();
	client_close(&client);
	return outcome;
}

NPU_TEST(importing_unwinds)
{
	int vgem = vgem_open();

	prepare();
	EXPECT_GE(sweep(_metadata, try_importing, vgem), 6);
}

static struct outcome try_opening(unsigned int nth, int device)
{
	const char *node = device_node(device);
	struct outcome outcome = { 0 };
	int fd;

	arm(nth);
	fd = open(node, O_RDWR | O_CLOEXEC);
	outcome.ret = fd < 0 ? -errno : 0;
	outcome.happened = disarm();
	close(fd);
	return outcome;
}

NPU_TEST(opening_unwinds)
{
	prepare();
	EXPECT_GE(sweep(_metadata, try_opening, 0), 3);
}

/* On the second device, which has few hardware queues. The kernel turns ENOMEM into many errors. */
TEST_F_TIMEOUT(npu, probe_unwinds, 1500)
{
	const char *address = strdupa(device_address(1));
	int bind = open("/sys/bus/pci/drivers/npu/bind", O_WRONLY | O_CLOEXEC);
	unsigned int refusals = 0, nth;
	bool happened = true, bound = false;
	struct client client;

	prepare();
	/* Enabling it in each probe would add thousands of ACPI's allocations. */
	ASSERT_EQ(0, driver_unbind(1));
	ASSERT_EQ(0, write_text(device_file(1, "enable"), "1"));

	for (nth = 1; happened; nth++) {
		if (bound)
			ASSERT_EQ(0, driver_unbind(1));
		arm(nth);
		bound = pwrite(bind, address, strlen(address), 0) > 0;
		happened = disarm();
		refusals += !bound;
		ASSERT_TRUE(bound || !device_node(1));
	}
	TH_LOG("%u failures were tried, and %u ended the probe", nth - 2, refusals);
	EXPECT_GE(refusals, 30);
	client_open_device(&client, 1);
	EXPECT_TRUE(works(&client));
}

TEST_HARNESS_MAIN
