// The tile would overwrite the caller's.
// RUN: compile %s --emit llvm-ir --target sme
func.func @f(%m: memref<?x?xf32>, %i: index) attributes {arm_preserves_za} {
  %tile = arm_sme.zero : vector<[4]x[4]xf32>
  arm_sme.tile_store %tile, %m[%i, %i] : memref<?x?xf32>, vector<[4]x[4]xf32>
  return
}
