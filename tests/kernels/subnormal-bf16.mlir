// 2^-127 times 2^126, twice, is 1. Only fast-math flags let a kernel take the first for zero.
// RUN: run %s
// RUN: check %s --linalg-to-kernels --function main
// RUN: explain %s --target sme

!in = memref<2x2xbf16>
!out = memref<2x2xf32>

func.func @fast(%a: !in, %b: !in, %c: !out {llvm.noalias}) {
  linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
                  iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %b : !in, !in) outs(%c : !out) {
  ^bb0(%x: bf16, %y: bf16, %sum: f32):
    %wide_x = arith.extf %x : bf16 to f32
    %wide_y = arith.extf %y : bf16 to f32
    %product = arith.mulf %wide_x, %wide_y fastmath<fast> : f32
    %new = arith.addf %sum, %product fastmath<fast> : f32
    linalg.yield %new : f32
  }
  return
}

func.func @main() {
  %first = arith.constant 0 : index
  %tiny = arith.constant 0x0040 : bf16
  %huge = arith.constant 0x7E80 : bf16
  %zero = arith.constant 0.0 : f32
  %a = memref.alloca() : !in
  %b = memref.alloca() : !in
  %c = memref.alloca() : !out
  linalg.fill ins(%tiny : bf16) outs(%a : !in)
  linalg.fill ins(%huge : bf16) outs(%b : !in)
  linalg.fill ins(%zero : f32) outs(%c : !out)
  linalg.matmul ins(%a, %b : !in, !in) outs(%c : !out)
  %sum = memref.load %c[%first, %first] : !out
  vector.print %sum : f32
  return
}
