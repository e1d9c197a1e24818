// RUN: opt --cse %s

func.func @loads(%m: memref<f32>, %other: memref<f32>, %c: i1) -> (f32, f32, f32) {
  %a = memref.load %m[] : memref<f32>
  %b = memref.load %m[] : memref<f32>
  scf.if %c {
    memref.store %a, %other[] : memref<f32>
  }
  %d = memref.load %m[] : memref<f32>
  return %a, %b, %d : f32, f32, f32
}

// The store at the end of one trip comes before the load of the next.
func.func @loop(%m: memref<f32>) -> f32 {
  %a = memref.load %m[] : memref<f32>
  affine.for %i = 0 to 4 {
    %b = memref.load %m[] : memref<f32>
    %sum = arith.addf %b, %b : f32
    memref.store %sum, %m[] : memref<f32>
  }
  return %a : f32
}

func.func @allocations() -> (memref<f32>, memref<f32>) {
  %a = memref.alloc() : memref<f32>
  %b = memref.alloc() : memref<f32>
  return %a, %b : memref<f32>, memref<f32>
}
