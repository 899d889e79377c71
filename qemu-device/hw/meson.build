# SPDX-License-Identifier: GPL-2.0-or-later
# Read by QEMU's build, where this folder is hw/npu.
npu_model = cc.find_library('npu-qemu', dirs: meson.current_source_dir(),
                            static: true)

system_ss.add(when: 'CONFIG_NPU',
              if_true: [files('npu.c', 'npu-dma.c', 'npu-inject.c'),
                        npu_model])
