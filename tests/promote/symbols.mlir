// RUN: opt --mem2reg %s
// RUN: opt --promote %s

// What is loaded may be a symbol of affine.apply, but the induction variable that was stored may not.
func.func @square(%out: memref<4xindex>) {
  %slot = memref.alloca() : memref<index>
  affine.for %i = 0 to 4 {
    memref.store %i, %slot[] : memref<index>
    %loaded = memref.load %slot[] : memref<index>
    %square = affine.apply affine_map<()[s0] -> (s0 * s0)>()[%loaded]
    affine.store %square, %out[%i] : memref<4xindex>
  }
  return
}
