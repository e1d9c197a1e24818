// RUN: compile %s --target sve
// RUN: compile %s --target host
func.func @f(%m: memref<?x?xf32>, %i: index) {
  %tile = vector.load %m[%i, %i] : memref<?x?xf32>, vector<[4]x[4]xf32>
  arm_sme.tile_store %tile, %m[%i, %i] layout<vertical> : memref<?x?xf32>, vector<[4]x[4]xf32>
  return
}
