// SPDX-License-Identifier: MIT
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct npurt_diag *warning;
	struct npurt_program *program;
	const uint8_t *descriptors;
	size_t length, at = 0;

	if (npurt_program_from_schedule("input", data, size, &program)) {
		require_placed(npurt_error());
		return 0;
	}
	for (size_t i = 0; (warning = npurt_program_warning(program, i)); i++)
		require_placed(warning);

	descriptors = npurt_program_descriptors(program, &length);
	while (at < length) {
		const struct npu_op_info *info = npu_op_info(descriptors[at]);
		size_t units = descriptors[at + 2];

		require(info && units >= info->min_units && units <= info->max_units);
		at += units * NPU_DESC_UNIT;
	}
	require(at && at == length);
	npurt_program_destroy(program);
	return 0;
}
