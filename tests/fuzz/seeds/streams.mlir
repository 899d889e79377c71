// SPDX-License-Identifier: MIT
!m = memref<8xi8>
!i = !physical.istream<i8>
!o = !physical.ostream<i8>
%a = physical.buffer() : !m
%l = physical.lock<0>()
%k = physical.lock<0>()
%s:2 = physical.stream<[0, 1]>() {aie.tile = "0.0"} : (!o, !i)
%t:2 = physical.stream<[1]>() : (!o, !i)
%u:2 = physical.stream() : (!o, !i)
physical.stream_hub(%s#1, %t#0, %u#0) {aie.tile = "3.1"} : (!i, !o, !o) -> !physical.stream_hub<i8>
physical.stream_dma(%s#0 : !o) {
  %0 = physical.stream_dma_connect<0>(%l[0->1], %a[0:3] : !m, %1)
  %1 = physical.stream_dma_connect<1>(%l[1->2], %a[3:8] : !m, %0)
}
physical.stream_dma(%t#1 : !i) {
  %0 = physical.stream_dma_connect(%k[0->0], %a[1:2] : !m, %0)
  physical.end
} {aie.tile = "2.2"}
physical.stream_dma(%u#1 : !i) {
  %0 = physical.stream_dma_connect(%l[2->3], %a[0:8] : !m)
}
