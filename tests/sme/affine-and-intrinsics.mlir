// Tiles in affine loops are lowered, and an intrinsic that may overwrite one gets a warning.
// RUN: opt %s --convert-arm-sme-to-llvm
// RUN: opt %s --test-lower-to-arm-sme
func.func @copy(%from: memref<?x?xf32>, %to: memref<?x?xf32>) {
  affine.for %i = 0 to 3 {
    %tile = affine.vector_load %from[%i, %i] : memref<?x?xf32>, vector<[4]x[4]xf32>
    "arm_sme.intr.zero"() <{tile_mask = 255 : i32}> : () -> ()
    affine.vector_store %tile, %to[%i, 0] : memref<?x?xf32>, vector<[4]x[4]xf32>
  }
  return
}
