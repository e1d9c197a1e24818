// RUN: explain %s
// RUN: explain %s --json
// RUN: explain %s --promote --assume-no-alias

func.func @reload(%a: memref<8xf32>, %b: memref<8xf32>, %x: f32) -> f32 {
  affine.store %x, %a[0] : memref<8xf32>
  affine.store %x, %b[1] : memref<8xf32>
  %again = affine.load %a[0] : memref<8xf32>
  return %again : f32
}
