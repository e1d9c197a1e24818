// RUN: opt --sroa --canonicalize %s

func.func @accumulator(%to: memref<2x4xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %tile = memref.alloca() : memref<2x4xf32>
  linalg.fill ins(%x : f32) outs(%tile : memref<2x4xf32>)
  affine.for %i = 0 to %n {
    %old = vector.transfer_read %tile[%c0, %c0], %x : memref<2x4xf32>, vector<2x4xf32>
    %new = arith.addf %old, %old : vector<2x4xf32>
    vector.transfer_write %new, %tile[%c0, %c0] : vector<2x4xf32>, memref<2x4xf32>
  }
  memref.copy %tile, %to : memref<2x4xf32> to memref<2x4xf32>
  return
}

func.func @overlapping(%v: vector<2xi32>, %x: i32) -> (vector<2xi32>, i32) {
  %a = memref.alloca() : memref<3xi32>
  affine.vector_store %v, %a[0] : memref<3xi32>, vector<2xi32>
  affine.store %x, %a[2] : memref<3xi32>
  %shifted = affine.vector_load %a[1] : memref<3xi32>, vector<2xi32>
  %lane = affine.load %a[0] : memref<3xi32>
  return %shifted, %lane : vector<2xi32>, i32
}
