# SPDX-License-Identifier: MIT
executable('bench_mesh', 'bench_mesh.c', dependencies: bench)
