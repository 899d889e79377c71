/* SPDX-License-Identifier: MIT */
/* Every selftest gets a client of its own, as C, and fails if the driver keeps anything of it. */
#ifndef SELFTEST_FIXTURE_H
#define SELFTEST_FIXTURE_H

#include <kselftest_harness.h>

#include "client.h"

#define C (&self->client)
/* The harness's own limit is too short for the debug kernel. */
#define NPU_TEST(name) TEST_F_TIMEOUT(npu, name, 180)

FIXTURE(npu)
{
	struct client client;
};

FIXTURE_SETUP(npu)
{
	client_open(C);
}

/* In the parent, after the test's process has gone, and as root whatever that became. */
FIXTURE_TEARDOWN_PARENT(npu)
{
	EXPECT_TRUE(eventually(nothing_is_held()))
	TH_LOG("%s", read_text("/sys/kernel/debug/npu/users"));
	machine_restore();
}

static inline uint32_t make_default_queue(struct client *client)
{
	return make_queue(client, (struct drm_npu_queue_create){ 0 });
}

static inline uint32_t make_host_queue(struct client *client)
{
	return make_queue(client,
			  (struct drm_npu_queue_create){ .flags = DRM_NPU_QUEUE_HOST_EVENTS });
}

#endif /* SELFTEST_FIXTURE_H */
