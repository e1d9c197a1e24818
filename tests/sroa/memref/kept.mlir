// RUN: opt --sroa %s

// [0, 2] is out of bounds, and is not [1, 0].
func.func @past_a_row(%x: i32) -> i32 {
  %a = memref.alloca() : memref<2x2xi32>
  affine.store %x, %a[0, 2] : memref<2x2xi32>
  %r = affine.load %a[1, 0] : memref<2x2xi32>
  return %r : i32
}

// Modulo 2^64, [4, 0] would be [0, 0].
func.func @size_overflows(%x: i8) -> i8 {
  %a = memref.alloca() : memref<8x4611686018427387904xi8>
  affine.store %x, %a[4, 0] : memref<8x4611686018427387904xi8>
  %r = affine.load %a[0, 0] : memref<8x4611686018427387904xi8>
  return %r : i8
}

func.func @depends_on_byte_order(%x: i32) -> i8 {
  %c0 = arith.constant 0 : index
  %raw = memref.alloca() : memref<4xi8>
  %word = memref.view %raw[%c0][] : memref<4xi8> to memref<i32>
  memref.store %x, %word[] : memref<i32>
  %r = memref.load %raw[%c0] : memref<4xi8>
  return %r : i8
}

func.func @may_read_padding(%x: f32, %i: index, %padding: f32) -> vector<1xf32> {
  %a = memref.alloca() : memref<1xf32>
  affine.store %x, %a[0] : memref<1xf32>
  %r = vector.transfer_read %a[%i], %padding : memref<1xf32>, vector<1xf32>
  return %r : vector<1xf32>
}

func.func @packed_lanes(%v: vector<8xi1>) -> i1 {
  %a = memref.alloca() : memref<8xi1>
  affine.vector_store %v, %a[0] : memref<8xi1>, vector<8xi1>
  %r = affine.load %a[1] : memref<8xi1>
  return %r : i1
}

func.func @only_copied(%to: memref<100xf32>, %x: f32) {
  %a = memref.alloca() : memref<100xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<100xf32>)
  memref.copy %a, %to : memref<100xf32> to memref<100xf32>
  return
}
