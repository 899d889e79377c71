# SPDX-License-Identifier: MIT

# Any build compiles the targets, so that they cannot rot. Only tests/fuzz/run links them.
foreach name : ['fuzz_assembler', 'fuzz_model', 'fuzz_physical', 'fuzz_schedule', 'fuzz_spatial']
  if get_option('fuzzers')
    executable(name, name + '.c', link_args: '-fsanitize=fuzzer', dependencies: [npurt, model])
  else
    static_library(name, name + '.c', dependencies: [npurt, model])
  endif
endforeach
