// SPDX-License-Identifier: MIT
#tile = "1.2"
!m = memref<2x2xi32>
!l = !physical.lock
module @cores attributes {a = dense<[1]> : tensor<1xi8>, b = @x::@y} {
  func.func private @gemm(!m, !m, !m, !m)
  func.func private @dpu(memref<64xf16>, memref<64xf16>)
  func.func @get(%m: !m, %i: index) -> i32 {
    %h = physical.start_load %m[%i, %i] : !m
    %x = physical.wait(%h) : i32
    return %x : i32
  } loc("a":1:2)
  func.func @main(%a: !m, %b: !m, %f: memref<64xf16>, %l: !l) {
    %0 = arith.constant 0 : index
    %1 = arith.constant 1 : index
    %2 = arith.addi %1, %1 : index
    %k = llvm.mlir.constant(-3 : i32) : i32
    %half = arith.constant 0.5e0 : f16
    memref.store %half, %f[%2] : memref<64xf16>
    %r = scf.for %i = %0 to %2 step %1 iter_args(%x = %k) -> (i32) {
      %odd = arith.cmpi ne, %i, %0 : index
      %m = arith.select %odd, %a, %b : !m
      scf.if %odd { memref.copy %a, %b : !m to !m } else { memref.store %x, %m[%i, %0] : !m }
      %y = func.call @get(%m, %i) : (!m, index) -> i32
      scf.yield %y : i32
    }
    scf.for %i = %0 to %2 step %1 {
      func.call @gemm(%a, %b, %a, %b) : (!m, !m, !m, !m) -> ()
      func.call @dpu(%f, %f) : (memref<64xf16>, memref<64xf16>) -> ()
    }
    cf.br ^loop(%r, %k : i32, i32)
  ^loop(%p: i32, %q: i32):
    physical.lock_acquire<1>(%l)
    %n = arith.divsi %k, %k : i32
    %j = arith.index_cast %n : i32 to index
    memref.store %p, %a[%j, %0] : !m
    physical.lock_release<0>(%l)
    cf.br ^loop(%q, %p : i32, i32)
  }
  %a = physical.buffer() {aie.tile = #tile} : !m
  %b = physical.buffer() : !m
  %f = physical.buffer() : memref<64xf16>
  %l = physical.lock<1>()
  %pe = physical.core @main(%a, %b, %f, %l) : (!m, !m, memref<64xf16>, !l) -> !physical.core
}
