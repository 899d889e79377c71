# SPDX-License-Identifier: MIT
project('npurt', 'c',
  version: '0.1.0',
  license: ['MIT', 'GPL-2.0-only'],
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2', 'werror=true',
    'libdir=lib'])

if host_machine.endian() != 'little' or meson.get_compiler('c').sizeof('void *') != 8
  error('npurt needs a 64-bit little-endian machine')
endif

common_args = ['-D_GNU_SOURCE', '-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wvla',
  '-Wno-missing-field-initializers']
add_project_arguments(common_args, language: 'c')
add_project_arguments(common_args, language: 'c', native: true)
if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

uapi = include_directories('uapi')
install_subdir('uapi/npu', install_dir: get_option('includedir'))
install_headers('uapi/drm/npu_accel.h', subdir: 'drm')

json = dependency('json-c', include_type: 'system')
libdrm = dependency('libdrm', include_type: 'system')
libm = meson.get_compiler('c').find_library('m')
libpci = dependency('libpci')
threads = dependency('threads')
yaml = dependency('yaml-0.1')
zlib = dependency('zlib')

subdir('tools/dpu-embed')
subdir('qemu-device/model')
subdir('libnpurt')
subdir('tools/npuctl')
if host_machine.cpu_family() == 'x86_64'
  subdir('tools/vm')
endif
if get_option('tests')
  subdir('tests')
endif
if get_option('tests') or get_option('fuzzers')
  subdir('tests/fuzz')
endif
