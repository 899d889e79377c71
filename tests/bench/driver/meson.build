# SPDX-License-Identifier: MIT
executable('bench_driver', 'bench_driver.c', dependencies: [bench, client])
