# SPDX-License-Identifier: MIT
npurt_includes = include_directories('include')

npurt_sources = assembler_sources + files(
  'backend/drm.c', 'backend/sim.c', 'backend/sim_memory.c', 'backend/sim_queue.c',
  'core/buffer.c', 'core/cmdbuf.c', 'core/device.c', 'core/job.c', 'core/listing.c',
  'core/program.c', 'core/program_end.c', 'core/program_load.c', 'core/program_read.c',
  'core/program_watch.c',
  'core/queue.c', 'core/trace.c',
  'dpu/assemble.c', 'dpu/code.c', 'dpu/disassemble.c', 'dpu/emit.c',
  'mesh/lane.c', 'mesh/mesh.c', 'mesh/report.c', 'mesh/route.c',
  'schedule/buffers.c', 'schedule/events.c', 'schedule/fields.c', 'schedule/footprint.c',
  'schedule/link.c', 'schedule/op_dma.c', 'schedule/op_dpu.c', 'schedule/op_gemm.c',
  'schedule/op_vec.c', 'schedule/order.c', 'schedule/schedule.c', 'schedule/tree.c',
  'spatial/bind.c', 'spatial/board.c', 'spatial/buffers.c', 'spatial/compute.c', 'spatial/core.c',
  'spatial/einsum.c', 'spatial/expression.c', 'spatial/folder.c', 'spatial/lower.c',
  'spatial/send.c', 'spatial/shape.c', 'spatial/spec.c', 'spatial/statement.c', 'spatial/syntax.c',
  'util/names.c')

subdir('physical')

npurt_lib = library('npurt', npurt_sources,
  c_args: '-DNPURT_VERSION="@0@"'.format(meson.project_version()),
  include_directories: [npurt_includes, uapi],
  dependencies: [model, libdrm, libm, yaml],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'libnpurt.map',
  link_depends: 'libnpurt.map',
  version: meson.project_version(),
  soversion: 0,
  install: true)

# <drm/npu_accel.h> includes one of libdrm's headers.
npurt = declare_dependency(link_with: npurt_lib,
  include_directories: [npurt_includes, uapi],
  dependencies: libdrm.partial_dependency(compile_args: true))
meson.override_dependency('npurt', npurt)

install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
import('pkgconfig').generate(npurt_lib, description: 'Runtime for the NPU and its simulator')
