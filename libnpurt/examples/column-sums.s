; SPDX-License-Identifier: MIT
; For each of 8 blocks of 16 rows of 64 int8, writes the sums of its columns as f32.
.loop 8
        mv    a0, i0
  .loop 15
        add   a0, a0, i0
  .end
        mv    l-f32, a0
.end
