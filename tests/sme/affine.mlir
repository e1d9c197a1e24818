// Tiles in affine loops are lowered.
// RUN: opt %s --convert-arm-sme-to-llvm
// RUN: opt %s --test-lower-to-arm-sme
func.func @copy(%from: memref<?x?xf32>, %to: memref<?x?xf32>) {
  affine.for %i = 0 to 3 {
    %tile = affine.vector_load %from[%i, %i] : memref<?x?xf32>, vector<[4]x[4]xf32>
    affine.vector_store %tile, %to[%i, 0] : memref<?x?xf32>, vector<[4]x[4]xf32>
  }
  return
}
