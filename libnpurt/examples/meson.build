# SPDX-License-Identifier: MIT
foreach name : ['dpu', 'pipeline', 'schedule', 'share']
  executable('example-' + name, name + '.c', dependencies: npurt)
endforeach
