func.func @f(%m: memref<?x?xf32>) -> index {
  %c = arith.constant 1 : index
  %d = memref.dim %m, %c : memref<?x?xf32>
  return %d : index
}
