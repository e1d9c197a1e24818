// RUN: explain %s
// RUN: explain --assume-no-alias --register-budget=1 %s

func.func private @unknown()

func.func @only_arguments(%sum: memref<f32>, %a: memref<4xf32>) {
  affine.for %i = 0 to 4 {
    %s = affine.load %sum[] : memref<f32>
    %v = affine.load %a[%i] : memref<4xf32>
    %t = arith.addf %s, %v : f32
    affine.store %t, %sum[] : memref<f32>
  }
  return
}

// The store to %b comes last, but assuming it away would not help.
func.func @call_as_well(%a: memref<f32>, %b: memref<f32>, %x: f32) -> f32 {
  affine.store %x, %a[] : memref<f32>
  func.call @unknown() : () -> ()
  affine.store %x, %b[] : memref<f32>
  %v = affine.load %a[] : memref<f32>
  return %v : f32
}

func.func @semi_affine(%a: memref<8xf32>, %n: index, %x: f32, %y: f32) -> f32 {
  affine.store %x, %a[1] : memref<8xf32>
  affine.for %i = 4 to 6 {
    affine.store %y, %a[%i mod symbol(%n)] : memref<8xf32>
  }
  %v = affine.load %a[1] : memref<8xf32>
  return %v : f32
}

func.func @conditional(%a: memref<f32>, %c: i1) {
  affine.for %i = 0 to 4 {
    scf.if %c {
      %v = affine.load %a[] : memref<f32>
      vector.print %v : f32
    }
  }
  return
}

func.func @two_registers(%a: memref<10xf32>) {
  affine.for %i = 2 to 10 {
    %v = affine.load %a[%i - 2] : memref<10xf32>
    %w = arith.addf %v, %v : f32
    affine.store %w, %a[%i] : memref<10xf32>
  }
  return
}
