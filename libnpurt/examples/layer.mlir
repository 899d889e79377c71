// SPDX-License-Identifier: MIT
//
// y = relu(x * weights), as a pipeline over three tiles. A DMA streams x, eight rows at
// a time, into two buffers that take turns, so that one fills while the other is multiplied.
//
//   npuctl run layer.mlir --kernel multiply=gemm:8x64x64 --kernel activate=relu.s \
//       --lock x_ready=1 --until y_ready=1 --seed 1 --out y=y.npy

!block = memref<8x64xf16>
!matrix = memref<64x64xf16>
!whole = memref<32x64xf16>
!lock = !physical.lock
!in = !physical.istream<f16>
!out = !physical.ostream<f16>

module @layer {
  func.func private @multiply(!block, !matrix, !block)
  func.func private @activate(!block, !block)

  // Every lock here is 0 while its buffer is empty, and 1 while it is full.
  %x = physical.buffer() { aie.tile = "0.0" } : !whole
  %y = physical.buffer() { aie.tile = "0.0" } : !whole
  %x_ready = physical.lock<0>()
  %y_ready = physical.lock<0>()

  %weights = physical.buffer() : !matrix
  %ping = physical.buffer() : !block
  %pong = physical.buffer() : !block
  %sums = physical.buffer() : !block
  %ping_full = physical.lock<0>()
  %pong_full = physical.lock<0>()
  %sums_full = physical.lock<0>()

  %raw = physical.buffer() : !block
  %active = physical.buffer() : !block
  %raw_full = physical.lock<0>()
  %active_full = physical.lock<0>()

  func.func @multiplier(%a: !block, %a_full: !lock, %b: !block, %b_full: !lock,
                        %w: !matrix, %c: !block, %c_full: !lock) {
    cf.br ^turn(%a, %a_full, %b, %b_full : !block, !lock, !block, !lock)
  ^turn(%now: !block, %now_full: !lock, %next: !block, %next_full: !lock):
    physical.lock_acquire<1>(%now_full)
    physical.lock_acquire<0>(%c_full)
    func.call @multiply(%now, %w, %c) : (!block, !matrix, !block) -> ()
    physical.lock_release<1>(%c_full)
    physical.lock_release<0>(%now_full)
    cf.br ^turn(%next, %next_full, %now, %now_full : !block, !lock, !block, !lock)
  }

  func.func @activator(%in: !block, %in_full: !lock, %out: !block, %out_full: !lock) {
    cf.br ^turn
  ^turn:
    physical.lock_acquire<1>(%in_full)
    physical.lock_acquire<0>(%out_full)
    func.call @activate(%in, %out) : (!block, !block) -> ()
    physical.lock_release<1>(%out_full)
    physical.lock_release<0>(%in_full)
    cf.br ^turn
  }

  %first = physical.core @multiplier(%ping, %ping_full, %pong, %pong_full, %weights, %sums, %sums_full)
      { aie.tile = "1.0" } : (!block, !lock, !block, !lock, !matrix, !block, !lock) -> !physical.core
  %second = physical.core @activator(%raw, %raw_full, %active, %active_full)
      { aie.tile = "1.1" } : (!block, !lock, !block, !lock) -> !physical.core

  // Streams carry elements, so one transfer of x becomes four blocks.
  %rows:2 = physical.stream() : (!out, !in)
  physical.stream_dma(%rows#0 : !out) {
    %0 = physical.stream_dma_connect(%x_ready[1->0], %x[0:2048] : !whole)
  }
  physical.stream_dma(%rows#1 : !in) {
    %0 = physical.stream_dma_connect(%ping_full[0->1], %ping[0:512] : !block, %1)
    %1 = physical.stream_dma_connect(%pong_full[0->1], %pong[0:512] : !block, %0)
  }

  %products:2 = physical.stream() : (!out, !in)
  physical.stream_dma(%products#0 : !out) {
    %0 = physical.stream_dma_connect(%sums_full[1->0], %sums[0:512] : !block, %0)
  }
  physical.stream_dma(%products#1 : !in) {
    %0 = physical.stream_dma_connect(%raw_full[0->1], %raw[0:512] : !block, %0)
  }

  %results:2 = physical.stream() : (!out, !in)
  physical.stream_dma(%results#0 : !out) {
    %0 = physical.stream_dma_connect(%active_full[1->0], %active[0:512] : !block, %0)
  }
  physical.stream_dma(%results#1 : !in) {
    %0 = physical.stream_dma_connect(%y_ready[0->1], %y[0:2048] : !whole)
  }
}
