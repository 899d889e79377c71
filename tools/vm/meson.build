# SPDX-License-Identifier: MIT

# Init runs before any library can be reached, and sanitizers cannot link statically.
executable('npu-vm-init', 'init.c', 'command.c', 'channel.c',
  link_args: ['-static', '-s'],
  override_options: ['b_sanitize=none'])

executable('npu-vm-relay', 'relay.c', 'channel.c')
