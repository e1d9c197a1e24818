// RUN: explain --target sme %s
func.func @f(%a: memref<4x4xf32>, %c: memref<4x4xf32>) attributes {llvm.arm_preserves_za} {
  linalg.transpose ins(%a : memref<4x4xf32>) outs(%c : memref<4x4xf32>) permutation = [1, 0]
  return
}
