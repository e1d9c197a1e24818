// This is how mlir-opt 22 prints these.
// ROUNDTRIP

#set = affine_set<()[s0] : (s0 >= 0)>
module {
  func.func @symbols(%arg0: memref<?xf32>, %arg1: index) {
    affine.for %arg2 = 0 to 4 {
      %c0_i32 = arith.constant 0 : i32
      %c0 = arith.constant 0 : index
      %0 = arith.addi %arg1, %arg1 : index
      %alloc = memref.alloc(%0) : memref<?xf32>
      %cast = memref.cast %alloc : memref<?xf32> to memref<?xf32, strided<[?]>>
      %dim = memref.dim %cast, %c0 : memref<?xf32, strided<[?]>>
      %1 = affine.if #set()[%arg1] -> index {
        affine.yield %dim : index
      } else {
        affine.yield %c0 : index
      }
      %2 = affine.linearize_index [%arg2, %dim] by (4) : index
      %3 = affine.load %arg0[%2 + symbol(%1) + symbol(%dim)] : memref<?xf32>
    }
    return
  }
}
