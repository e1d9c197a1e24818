// RUN: explain --dependences %s
// RUN: explain --dependences --function=arguments --assume-no-alias %s
// RUN: explain --dependences --function=symbolic --json %s

func.func @wavefront(%a: memref<9x9xf32>) {
  affine.for %i = 1 to 9 {
    affine.for %j = 0 to 8 {
      %v = affine.load %a[%i - 1, %j + 1] : memref<9x9xf32>
      affine.store %v, %a[%i, %j] : memref<9x9xf32>
    }
  }
  return
}

func.func @symbolic(%a: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n step 2 {
    %v = affine.load %a[0] : memref<?xf32>
    affine.store %v, %a[%i] : memref<?xf32>
  }
  return
}

func.func @arguments(%a: memref<4xf32>, %b: memref<4xf32>) {
  %v = affine.load %a[0] : memref<4xf32>
  affine.store %v, %b[1] : memref<4xf32>
  return
}

func.func @semi_affine(%a: memref<8xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to 4 {
    affine.store %x, %a[%i floordiv symbol(%n)] : memref<8xf32>
  }
  return
}

// The trips may run in either order.
func.func @parallel(%a: memref<9xf32>) {
  affine.parallel (%i) = (0) to (8) {
    %v = affine.load %a[%i + 1] : memref<9xf32>
    affine.store %v, %a[%i] : memref<9xf32>
  }
  return
}
