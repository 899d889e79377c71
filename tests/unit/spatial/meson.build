# SPDX-License-Identifier: MIT
executable('test_errors', 'test_errors.c', dependencies: support)
