# SPDX-License-Identifier: MIT
#
# tests/run finds the programs named test_*, and tests/bench/run those named bench_*.

cmocka = dependency('cmocka')
mpfr = dependency('mpfr')
openblas = dependency('openblas', include_type: 'system')

support = declare_dependency(
  link_with: static_library('test-support', 'support/support.c', dependencies: [npurt, cmocka]),
  include_directories: include_directories('support'),
  dependencies: [npurt, cmocka, libm, threads])

subdir('unit/dpu')
subdir('unit/schedule')
subdir('unit/shell')
subdir('unit/spatial')
subdir('api/dpu')
subdir('api/ops')
subdir('api/mesh')
subdir('api/physical')
subdir('api/runtime')
subdir('unit/gemm')
subdir('unit/physical')
subdir('bench')
subdir('device')
if get_option('kselftest') != ''
  subdir('selftests')
endif
