# SPDX-License-Identifier: MIT
npurt_sources += files(
  'ir.c', 'lexer.c', 'parse.c', 'parse_attribute.c', 'parse_constant.c', 'parse_physical.c',
  'parse_standard.c', 'parse_token.c', 'parse_type.c',
  'resolve.c', 'verify.c', 'verify_ops.c',
  'access.c', 'buses.c', 'design.c', 'expand.c', 'fold.c', 'place.c', 'streams.c',
  'kernel_dpu.c', 'kernel_gemm.c', 'kernels.c', 'lower.c', 'lower_route.c', 'module.c')
