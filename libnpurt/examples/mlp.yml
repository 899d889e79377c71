# SPDX-License-Identifier: MIT
#
# A three-layer int8 perceptron, 96 -> 128 -> 64 -> 10, on a batch of 8.
# Each alpha scales a layer's sums back into the range of int8.
version: 0.1

buffers:
  - {id: input, addr: 0x1000_0000, bytes: 768}
  - {id: weights1, addr: 0x1001_0000, bytes: 12288}
  - {id: bias1, addr: 0x1002_0000, bytes: 128}
  - {id: weights2, addr: 0x1003_0000, bytes: 8192}
  - {id: bias2, addr: 0x1004_0000, bytes: 64}
  - {id: weights3, addr: 0x1005_0000, bytes: 640}
  - {id: bias3, addr: 0x1006_0000, bytes: 10}
  - {id: scores, addr: 0x1007_0000, bytes: 80}
  - {id: ping, addr: 0x8000_0000, bytes: 1024}
  - {id: pong, addr: 0x8000_1000, bytes: 1024}

ops:
  - {id: load, type: dma_copy, src: input, dst: ping, bytes: 768}
  - {id: layer1, type: gemm, dtype: int8, m: 8, n: 128, k: 96,
     a: ping, b: weights1, c: pong, alpha: 0.5, bias: bias1, epilogue: relu}
  - {id: layer2, type: gemm, dtype: int8, m: 8, n: 64, k: 128,
     a: pong, b: weights2, c: ping, alpha: 0.0625, bias: bias2, epilogue: relu}
  - {id: layer3, type: gemm, dtype: int8, m: 8, n: 10, k: 64,
     a: ping, b: weights3, c: pong, alpha: 0.0625, bias: bias3}
  - {id: store, type: dma_copy, src: pong, dst: scores, bytes: 80}

deps:
  - {wait: [load], then: layer1}
  - {wait: [layer1], then: layer2}
  - {wait: [layer2], then: layer3}
  - {wait: [layer3], then: store}

events:
  - {id: 1000, signal_on: store, irq: true}
