// MLIR cannot read subscripts that name the results of one op twice, so those ops are printed in generic form.
// RUN: opt --mem2reg %s

func.func @subscripts(%m: memref<8x8xf32>, %n: index) -> f32 {
  %i, %j = affine.delinearize_index %n into (8, 8) : index, index
  %once = affine.load %m[%i, %n] : memref<8x8xf32>
  %both = affine.load %m[%i, %j] : memref<8x8xf32>
  %again = affine.load %m[%n, %j] : memref<8x8xf32>
  affine.store %once, %m[%j floordiv 2, %j mod 2] : memref<8x8xf32>
  affine.parallel (%k) = (max(%i, %j)) to (8) {
    affine.store %again, %m[%k, 0] : memref<8x8xf32>
  }
  return %both : f32
}

// Promotion makes such a group.
func.func @promoted(%m: memref<8x8xf32>, %is_corner: i1) -> f32 {
  %c0 = arith.constant 0 : index
  %c7 = arith.constant 7 : index
  %row = memref.alloca() : memref<index>
  %column = memref.alloca() : memref<index>
  memref.store %c0, %row[] : memref<index>
  memref.store %c0, %column[] : memref<index>
  scf.if %is_corner {
    memref.store %c7, %row[] : memref<index>
    memref.store %c7, %column[] : memref<index>
  }
  %i = memref.load %row[] : memref<index>
  %j = memref.load %column[] : memref<index>
  %x = affine.load %m[symbol(%i), symbol(%j)] : memref<8x8xf32>
  return %x : f32
}
