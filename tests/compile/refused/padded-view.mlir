// LLVM pads a row of three lanes, and the memref does not.
// RUN: compile %s --emit llvm-ir
func.func @f(%m: memref<2x3xi32>) -> memref<vector<2x3xi32>> {
  %view = vector.type_cast %m : memref<2x3xi32> to memref<vector<2x3xi32>>
  return %view : memref<vector<2x3xi32>>
}
