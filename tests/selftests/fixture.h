/* SPDX-License-Identifier: MIT */
/* Every selftest gets a client of its own, as C. */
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

FIXTURE_TEARDOWN(npu)
{
	client_close(C);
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
