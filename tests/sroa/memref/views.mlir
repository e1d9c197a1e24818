// RUN: opt --sroa --canonicalize %s

// Each view names the element [2, 3].
func.func @one_element(%x: i32, %other: i32) -> (i32, i32, i32, i32, i32, i32) {
  %a = memref.alloca() : memref<4x6xi32>
  linalg.fill ins(%other : i32) outs(%a : memref<4x6xi32>)
  affine.store %x, %a[2, 3] : memref<4x6xi32>
  %row = memref.subview %a[2, 1] [1, 3] [1, 2] : memref<4x6xi32> to memref<3xi32, strided<[2], offset: 13>>
  %0 = affine.load %row[1] : memref<3xi32, strided<[2], offset: 13>>
  %flat = memref.collapse_shape %a [[0, 1]] : memref<4x6xi32> into memref<24xi32>
  %1 = affine.load %flat[15] : memref<24xi32>
  %cube = memref.expand_shape %flat [[0, 1, 2]] output_shape [2, 3, 4] : memref<24xi32> into memref<2x3x4xi32>
  %2 = affine.load %cube[1, 0, 3] : memref<2x3x4xi32>
  %any = memref.cast %a : memref<4x6xi32> to memref<?x?xi32>
  %3 = affine.load %any[2, 3] : memref<?x?xi32>
  // The offset counts from the start of the buffer, not of the row.
  %again = memref.reinterpret_cast %row to offset: [5], sizes: [2], strides: [10]
    : memref<3xi32, strided<[2], offset: 13>> to memref<2xi32, strided<[10], offset: 5>>
  %4 = affine.load %again[1] : memref<2xi32, strided<[10], offset: 5>>
  %turned = memref.transpose %a (i, j) -> (j, i) : memref<4x6xi32> to memref<6x4xi32, strided<[1, 6]>>
  %5 = affine.load %turned[3, 2] : memref<6x4xi32, strided<[1, 6]>>
  return %0, %1, %2, %3, %4, %5 : i32, i32, i32, i32, i32, i32
}

func.func @bytes(%x: f32) -> (i32, i32, i8) {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %one = arith.constant 1 : i8
  %raw = memref.alloca() : memref<16xi8>
  linalg.fill ins(%one : i8) outs(%raw : memref<16xi8>)
  %floats = memref.view %raw[%c4][] : memref<16xi8> to memref<3xf32>
  %ints = memref.view %raw[%c8][] : memref<16xi8> to memref<2xi32>
  affine.store %x, %floats[1] : memref<3xf32>
  %punned = affine.load %ints[0] : memref<2xi32>
  %filled = affine.load %ints[1] : memref<2xi32>
  %byte = affine.load %raw[0] : memref<16xi8>
  return %punned, %filled, %byte : i32, i32, i8
}

// The fill of a column passes over the elements between its own.
func.func @column(%x: i32, %y: i32) -> (i32, i32) {
  %a = memref.alloca() : memref<100x100xi32>
  linalg.fill ins(%x : i32) outs(%a : memref<100x100xi32>)
  %column = memref.subview %a[0, 7] [100, 1] [1, 1] : memref<100x100xi32> to memref<100xi32, strided<[100], offset: 7>>
  linalg.fill ins(%y : i32) outs(%column : memref<100xi32, strided<[100], offset: 7>>)
  %outside = affine.load %a[50, 8] : memref<100x100xi32>
  %inside = affine.load %a[50, 7] : memref<100x100xi32>
  return %outside, %inside : i32, i32
}
