// Equal layers share a kernel, which takes their fill, their bias and their packed weights.
// RUN: explain %s --target sme
// RUN: opt %s --linalg-fuse-elementwise-ops --one-shot-bufferize --linalg-to-kernels=target=neon
// NO-CHECK: the function's type changes, and generated networks are judged after these passes.

!m = tensor<2x2xf32>

func.func @two_layers(%x: !m, %bias: !m) -> !m {
  %zero = arith.constant 0.0 : f32
  %first = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !m
  %second = arith.constant dense<[[5.0, 6.0], [7.0, 8.0]]> : !m
  %empty = tensor.empty() : !m
  %start = linalg.fill ins(%zero : f32) outs(%empty : !m) -> !m
  %w1 = linalg.transpose ins(%first : !m) outs(%empty : !m) permutation = [1, 0]
  %s1 = linalg.matmul ins(%x, %w1 : !m, !m) outs(%start : !m) -> !m
  %y1 = arith.addf %s1, %bias : !m
  %w2 = linalg.transpose ins(%second : !m) outs(%empty : !m) permutation = [1, 0]
  %s2 = linalg.matmul ins(%y1, %w2 : !m, !m) outs(%start : !m) -> !m
  %y2 = arith.addf %s2, %bias : !m
  return %y2 : !m
}
