// RUN: opt --promote %s

func.func @sum(%n: index, %x: f32) -> f32 {
  %sum = memref.alloca() : memref<f32>
  memref.store %x, %sum[] : memref<f32>
  affine.for %i = 0 to %n {
    %old = memref.load %sum[] : memref<f32>
    %new = arith.addf %old, %x : f32
    memref.store %new, %sum[] : memref<f32>
  }
  %result = memref.load %sum[] : memref<f32>
  return %result : f32
}
