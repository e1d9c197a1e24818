// The intrinsic would overwrite the tile.
// RUN: compile %s --target sme --emit llvm-ir
func.func @copy(%m: memref<?x?xf32>, %i: index) {
  %tile = vector.load %m[%i, %i] : memref<?x?xf32>, vector<[4]x[4]xf32>
  "arm_sme.intr.zero"() <{tile_mask = 255 : i32}> : () -> ()
  %sum = arith.addf %tile, %tile : vector<[4]x[4]xf32>
  vector.store %sum, %m[%i, %i] : memref<?x?xf32>, vector<[4]x[4]xf32>
  return
}
