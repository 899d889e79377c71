# SPDX-License-Identifier: MIT
foreach name : ['test_random_programs']
  executable(name, name + '.c', dependencies: dpu_reference)
endforeach
