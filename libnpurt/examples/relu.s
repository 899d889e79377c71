; SPDX-License-Identifier: MIT
; ReLU of 8 x 64 fp16 values, for layer.mlir. Registers start as zeros.
.loop 8
        max   o-f16, i0-f16, a0
.end
