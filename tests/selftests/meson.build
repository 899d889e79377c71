# SPDX-License-Identifier: MIT

selftest = declare_dependency(
  include_directories: [uapi, include_directories('../support')],
  # The harness's macros compare mixed types, and give every test parameters that it may not use.
  compile_args: ['-isystem', get_option('kselftest'), '-Wno-sign-compare',
    '-Wno-unused-parameter', '-Wno-missing-prototypes', '-Wno-missing-field-initializers'],
  dependencies: libdrm)

client = static_library('client', 'client.c', dependencies: selftest)

foreach name : ['test_event', 'test_fault', 'test_memory', 'test_queue', 'test_sync']
  executable(name, name + '.c', link_with: client, dependencies: selftest)
endforeach
