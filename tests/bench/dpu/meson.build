# SPDX-License-Identifier: MIT
if host_machine.cpu_family() == 'x86_64'
  executable('bench_dpu', 'bench_dpu.c', c_args: ['-mavx2', '-mfma'], dependencies: bench)
endif
