// RUN: opt --affine-loop-interchange %s
// RUN: explain --affine-loop-interchange %s

// The loop along the rows goes inside, and the load sinks with it.
func.func @triangle(%a: memref<40x40xf32> {llvm.noalias}, %v: memref<40xf32>) {
  affine.for %j = 0 to 40 {
    %x = affine.load %v[%j] : memref<40xf32>
    affine.for %i = affine_map<(j) -> (j)>(%j) to 40 {
      affine.store %x, %a[%i, %j] : memref<40x40xf32>
    }
  }
  return
}

func.func @already_along_rows(%a: memref<40x40xf32>, %x: f32) {
  affine.for %i = 0 to 40 {
    affine.for %j = 0 to 40 {
      affine.store %x, %a[%i, %j] : memref<40x40xf32>
    }
  }
  return
}

func.func @skewed(%a: memref<41x41xf32>) {
  affine.for %j = 0 to 40 {
    affine.for %i = 0 to 40 {
      %x = affine.load %a[%i + 1, %j] : memref<41x41xf32>
      affine.store %x, %a[%i, %j + 1] : memref<41x41xf32>
    }
  }
  return
}
