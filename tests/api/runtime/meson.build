# SPDX-License-Identifier: MIT
foreach name : ['test_program', 'test_queue']
  executable(name, name + '.c', dependencies: support)
endforeach
