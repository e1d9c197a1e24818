// RUN: check --promote %s
// RUN: opt --sroa %s
// The load after the copy must not get the value that was stored before it.
func.func @f(%i: index, %x: f32, %y: f32) -> (f32, i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %a = memref.alloca() : memref<16xi8>
  %s = memref.view %a[%c0][] : memref<16xi8> to memref<2xf32>
  %d = memref.view %a[%c8][] : memref<16xi8> to memref<2xf32>
  memref.store %x, %s[%c0] : memref<2xf32>
  memref.store %x, %s[%c1] : memref<2xf32>
  memref.store %y, %d[%c0] : memref<2xf32>
  memref.copy %s, %d : memref<2xf32> to memref<2xf32>
  %r = memref.load %d[%c0] : memref<2xf32>
  %j = arith.andi %i, %c1 : index
  %w = memref.subview %a[%j][1][1] : memref<16xi8> to memref<1xi8, strided<[1], offset: ?>>
  %q = memref.load %w[%c0] : memref<1xi8, strided<[1], offset: ?>>
  return %r, %q : f32, i8
}
