// RUN: opt --sroa --canonicalize %s

// The load happens where the copy did, before the source changes.
func.func @in(%from: memref<1000xf32>, %x: f32) -> f32 {
  %a = memref.alloca() : memref<1000xf32>
  %b = memref.alloca() : memref<1000xf32>
  memref.copy %from, %a : memref<1000xf32> to memref<1000xf32>
  affine.store %x, %from[7] : memref<1000xf32>
  memref.copy %a, %b : memref<1000xf32> to memref<1000xf32>
  %r = affine.load %b[7] : memref<1000xf32>
  return %r : f32
}

func.func @out(%to: memref<2x2xf32>, %x: f32) {
  %a = memref.alloca() : memref<2x2xf32>
  affine.store %x, %a[1, 0] : memref<2x2xf32>
  memref.copy %a, %to : memref<2x2xf32> to memref<2x2xf32>
  return
}

func.func @within(%x: i32, %y: i32) -> (i32, i32) {
  %a = memref.alloca() : memref<2x2xi32>
  affine.store %x, %a[0, 0] : memref<2x2xi32>
  affine.store %y, %a[0, 1] : memref<2x2xi32>
  %top = memref.subview %a[0, 0] [1, 2] [1, 1] : memref<2x2xi32> to memref<2xi32, strided<[1]>>
  %bottom = memref.subview %a[1, 0] [1, 2] [1, 1] : memref<2x2xi32> to memref<2xi32, strided<[1], offset: 2>>
  memref.copy %top, %bottom : memref<2xi32, strided<[1]>> to memref<2xi32, strided<[1], offset: 2>>
  %0 = affine.load %a[1, 0] : memref<2x2xi32>
  %1 = affine.load %a[1, 1] : memref<2x2xi32>
  return %0, %1 : i32, i32
}
