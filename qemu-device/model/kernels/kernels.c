// SPDX-License-Identifier: MIT
#include "kernels/kernels.h"

/* The AVX2 files replace the kernels whose speed matters, and keep the rest. */
static void add_fastest(struct npu_kernels *kernels)
{
#ifdef __x86_64__
	/* No CPU has AVX2 and FMA without F16C, which not every compiler can ask for. */
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
		npu_kernels_add_avx2_dpu(kernels);
		npu_kernels_add_avx2_gemm(kernels);
	}
#else
	(void)kernels;
#endif
}

void npu_kernels_init(struct npu_kernels *kernels, bool portable)
{
	npu_kernels_add_portable_dpu(kernels);
	npu_kernels_add_portable_gemm(kernels);
	if (!portable)
		add_fastest(kernels);
}
