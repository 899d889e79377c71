// SPDX-License-Identifier: MIT
!b = !physical.bus<i16>
%m = physical.buffer() {aie.tile = "1.0"} : memref<16xi16>
%0 = physical.bus() : !b
%1 = physical.bus() : !b
%2 = physical.bus() : !b
%c = physical.bus_cache(%0, %1) : !physical.bus_cache<i16, 4>
physical.bus_cache(%1, %2) : !physical.bus_cache<i16, 1>
physical.bus_mmap(%0[2:8], %m[9:] : memref<16xi16>)
physical.bus_mmap(%2[0:2], %m[0:] : memref<16xi16>)
func.func @f(%b: !b) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %8 = arith.constant 8 : index
  scf.for %i = %0 to %8 step %1 {
    %h = physical.start_load %b[%i] : !b
    %x = physical.wait(%h) : i16
    %s = physical.start_store %x, %b[%1] : !b
    physical.wait(%s) : none
  }
  func.return
}
physical.core @f(%2) {aie.tile = "0.0"} : (!b) -> !physical.core
