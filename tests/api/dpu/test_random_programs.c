// SPDX-License-Identifier: MIT
/* Seeded random jobs give the reference's bytes, errors and cycles on each device. */
#include <inttypes.h>

#include "reference/trial.h"
#include "support.h"

/* The reference is several times slower under the sanitizers. */
#ifdef __SANITIZE_ADDRESS__
#define TRIALS 1200
#else
#define TRIALS 4000
#endif

struct contestant {
	struct rig *rig;
	const struct npurt_buffer_info *memory;
};

/* Returns the units of descriptors that it added. */
static uint64_t add_command(const struct contestant *who, const struct trial_command *command)
{
	struct npu_stream streams[NPU_PORTS];

	for (unsigned int port = 0; port < NPU_PORTS; port++) {
		streams[port] = command->stream[port];
		streams[port].base += who->memory->address;
	}
	if (command->count)
		assert_ok(npurt_cmdbuf_dpu_load(who->rig->cmdbuf, command->start, command->words,
						command->count));
	assert_ok(npurt_cmdbuf_dpu_command(who->rig->cmdbuf, &command->cmd, streams));
	return 7 + (command->count ? (command->count + 10) / 8 : 0);
}

static void run_trial(const struct contestant *who, const struct trial *trial, unsigned int seed)
{
	const char *name = npurt_device_info(who->rig->device)->name;
	const struct npurt_result *got = &who->rig->result;
	const struct ref_outcome *wanted = &trial->outcome;
	uint64_t cycles = wanted->busy + wanted->stalled;

	memcpy(who->memory->data, trial->before, trial->size);
	for (unsigned int i = 0; i < trial->commands; i++)
		cycles += add_command(who, &trial->command[i]);
	rig_run(who->rig);

	if (got->error != wanted->error || got->detail != wanted->address ||
	    got->dropped != wanted->dropped)
		fail_test("seed %u: error %u at %u and 0x%x dropped on %s, not %u at %u and 0x%x",
			  seed, got->error, got->detail, got->dropped, name, wanted->error,
			  wanted->address, wanted->dropped);
	trial_check_memory(trial, who->memory->data, name, seed);
	if (got->dpu_busy != wanted->busy || got->dpu_stalled != wanted->stalled ||
	    (!wanted->error && got->cycles != cycles))
		fail_test("seed %u: %" PRIu64 " cycles, %" PRIu64 " busy and %" PRIu64
			  " stalled on %s, not %" PRIu64 ", %" PRIu64 " and %" PRIu64,
			  seed, got->cycles, got->dpu_busy, got->dpu_stalled, name, cycles,
			  wanted->busy, wanted->stalled);
}

/* The jobs share a queue until one faults, so each must also find the DPU's state cleared. */
static void test_devices_match_the_reference(void **state)
{
	static const char *const devices[] = { NULL, "sim:portable" };
	size_t trials = sample_in_guest(TRIALS, 60), count = sample_in_guest(COUNT_OF(devices), 1);
	struct contestant contestants[COUNT_OF(devices)];
	size_t faults = 0, instructions = 0;
	static struct trial trial;

	(void)state;
	for (size_t i = 0; i < count; i++) {
		contestants[i].rig = rig_open(devices[i]);
		contestants[i].memory = rig_buffer(contestants[i].rig, NULL, TRIAL_MEMORY);
	}
	for (unsigned int seed = 0; seed < trials; seed++) {
		trial_make(&trial, seed);
		for (size_t i = 0; i < count; i++)
			run_trial(&contestants[i], &trial, seed);
		faults += trial.outcome.error != NPU_ERR_NONE;
		instructions += trial.outcome.busy;
	}
	printf("# %zu jobs on %s, with %zu instructions; %zu end in a fault\n", trials,
	       npurt_device_info(contestants[0].rig->device)->name, instructions, faults);
	assert_in_range(faults, 1, trials / 3);
	for (size_t i = 0; i < count; i++)
		rig_close(contestants[i].rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_devices_match_the_reference) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
