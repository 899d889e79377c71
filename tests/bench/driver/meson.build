# SPDX-License-Identifier: MIT
executable('bench_driver', 'bench_driver.c', '../../selftests/client.c', '../../selftests/machine.c',
  include_directories: '../../selftests',
  dependencies: [bench, libdrm])
