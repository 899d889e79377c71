// SPDX-License-Identifier: MIT
#include "fuzz.h"

/* The assembled form reads back, and its disassembly assembles to the same bytes. */
static void require_round_trip(const void *bytes, size_t size)
{
	struct npurt_dpu_code *read = NULL, *again = NULL;
	const void *other;
	size_t other_size;
	char *text = NULL;

	require(!npurt_dpu_assemble("bytes", bytes, size, &read));
	require(!npurt_dpu_disassemble(read, &text));
	require(!npurt_dpu_assemble("text", text, strlen(text), &again));
	other = npurt_dpu_descriptors(again, &other_size);
	require(other_size == size && !memcmp(other, bytes, size));

	npurt_dpu_destroy(again);
	npurt_dpu_destroy(read);
	free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct npurt_dpu_code *code;
	const void *bytes;

	if (npurt_dpu_assemble("input", data, size, &code)) {
		require_placed(npurt_error());
		return 0;
	}
	npurt_dpu_output_beats(code, size, size / 2);

	/* Hand-made descriptors may hold loops that run once, which assembly would drop. */
	bytes = npurt_dpu_descriptors(code, &size);
	if (data[0] != NPU_OP_DPU_LOAD && data[0] != NPU_OP_DPU_RUN)
		require_round_trip(bytes, size);
	npurt_dpu_destroy(code);
	return 0;
}
