// RUN: explain %s --target host --cpu apple-m4
// RUN: explain %s --target host --cpu neoverse-v2
// RUN: compile %s --cpu neoverse-v1 --emit header

func.func @product(%a: memref<8x8xf32> {llvm.noalias}, %b: memref<8x8xf32> {llvm.noalias}, %c: memref<8x8xf32> {llvm.noalias}) {
  linalg.matmul ins(%a, %b : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}
