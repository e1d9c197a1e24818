// Under SME2 one row is summed in groups of ZA's vectors. A sum with no parallel loop stays in a register.
// RUN: explain %s --target sme2
// RUN: explain %s --target sve

func.func @one_row(%a: memref<1x?xf32>, %b: memref<?x?xf32>, %c: memref<1x?xf32> {llvm.noalias}) {
  linalg.matmul ins(%a, %b : memref<1x?xf32>, memref<?x?xf32>) outs(%c : memref<1x?xf32>)
  return
}

func.func @dot(%a: memref<?xf32>, %c: memref<f32> {llvm.noalias}) {
  linalg.dot ins(%a, %a : memref<?xf32>, memref<?xf32>) outs(%c : memref<f32>)
  return
}
