// RUN: opt --sroa %s
// No op of arith could reinterpret the value.
func.func @f(%x: ui32) -> f32 {
  %c0 = arith.constant 0 : index
  %a = memref.alloca() : memref<4xi8>
  %u = memref.view %a[%c0][] : memref<4xi8> to memref<ui32>
  %f = memref.view %a[%c0][] : memref<4xi8> to memref<f32>
  memref.store %x, %u[] : memref<ui32>
  %r = memref.load %f[] : memref<f32>
  return %r : f32
}
