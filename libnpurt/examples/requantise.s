; SPDX-License-Identifier: MIT
; Turns four rows of 64 i32 sums into int8, through an activation given as a table.
; Documentation/dpu.md shows how to run it.
        mvc   c0, i1-f32        ; scales, then offsets: from sums to real values
        mvc   c1, i1-f32        ; and from real values to int8
        mv    b0, i1-f32        ; 16 bins, 16 slopes, 16 intercepts, 16 unused
.loop 4
        maddc a0, i0, c0
        lut   a0, a0, b0
        maddc l, a0, c1         ; the output rounds and saturates
.end
