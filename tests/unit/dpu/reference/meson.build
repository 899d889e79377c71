# SPDX-License-Identifier: MIT
dpu_reference = declare_dependency(
  link_with: static_library('dpu-reference', 'loops.c', 'machine.c', 'number.c', 'trial.c',
    dependencies: support),
  include_directories: include_directories('..'),
  dependencies: support)
