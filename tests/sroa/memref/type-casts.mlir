// RUN: opt --sroa %s

func.func @whole(%x: vector<3xf32>, %y: f32) -> vector<3xf32> {
  %a = memref.alloca() : memref<3xf32>
  %t = vector.type_cast %a : memref<3xf32> to memref<vector<3xf32>>
  memref.store %x, %t[] : memref<vector<3xf32>>
  affine.store %y, %a[1] : memref<3xf32>
  %v = memref.load %t[] : memref<vector<3xf32>>
  return %v : vector<3xf32>
}

func.func @rows(%x: vector<4xi32>) -> (i32, vector<3x4xi32>) {
  %seven = arith.constant 7 : i32
  %a = memref.alloca() : memref<3x4xi32>
  linalg.fill ins(%seven : i32) outs(%a : memref<3x4xi32>)
  %rows = vector.type_cast %a : memref<3x4xi32> to memref<3xvector<4xi32>>
  %all = vector.type_cast %a : memref<3x4xi32> to memref<vector<3x4xi32>>
  affine.store %x, %rows[2] : memref<3xvector<4xi32>>
  %e = affine.load %a[2, 1] : memref<3x4xi32>
  %v = memref.load %all[] : memref<vector<3x4xi32>>
  return %e, %v : i32, vector<3x4xi32>
}

// A target may pad each row to four lanes, so the buffer stays.
func.func @padded_rows(%x: vector<3xi32>) -> i32 {
  %a = memref.alloca() : memref<4x3xi32>
  %rows = vector.type_cast %a : memref<4x3xi32> to memref<4xvector<3xi32>>
  affine.store %x, %rows[1] : memref<4xvector<3xi32>>
  %e = affine.load %a[1, 1] : memref<4x3xi32>
  return %e : i32
}

// The offset counts vectors and not elements of the buffer, which stays.
func.func @reinterpreted(%x: vector<4xi32>) -> i32 {
  %a = memref.alloca() : memref<2x4xi32>
  %rows = vector.type_cast %a : memref<2x4xi32> to memref<2xvector<4xi32>>
  %last = memref.reinterpret_cast %rows to offset: [1], sizes: [1], strides: [1]
      : memref<2xvector<4xi32>> to memref<1xvector<4xi32>, strided<[1], offset: 1>>
  affine.store %x, %last[0] : memref<1xvector<4xi32>, strided<[1], offset: 1>>
  %e = affine.load %a[1, 0] : memref<2x4xi32>
  return %e : i32
}
