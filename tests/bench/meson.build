# SPDX-License-Identifier: MIT
bench_includes = include_directories('.', '../support')

bench = declare_dependency(
  link_with: static_library('bench', 'bench.c', include_directories: bench_includes,
    dependencies: npurt),
  include_directories: bench_includes,
  dependencies: [npurt, libm])

subdir('dpu')
subdir('ops')
