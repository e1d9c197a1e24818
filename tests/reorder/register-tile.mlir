// RUN: opt --promote --affine-register-tile --promote %s
// RUN: explain --affine-register-tile %s
// RUN: explain --affine-register-tile --json --function=skewed %s
// RUN: explain --affine-register-tile --register-budget=2 --function=column_sums %s

// The arguments may overlap, so a test picks the tile or the original. In the tile, the sums stay in registers.
func.func @column_sums(%a: memref<30x4xf64>, %sums: memref<4xf64>) {
  affine.for %j = 0 to 4 {
    affine.for %i = 0 to 30 {
      %x = affine.load %a[%i, %j] : memref<30x4xf64>
      %old = affine.load %sums[%j] : memref<4xf64>
      %new = arith.addf %old, %x : f64
      affine.store %new, %sums[%j] : memref<4xf64>
    }
  }
  return
}

// Distribution makes the nest perfect, so that the loop along the rows can go inside.
func.func @transposed(%a: memref<64x64xf32> {llvm.noalias}, %v: memref<64xf32> {llvm.noalias}, %x: f32) {
  affine.for %j = 0 to 64 {
    affine.store %x, %v[%j] : memref<64xf32>
    affine.for %i = 0 to 64 {
      affine.store %x, %a[%i, %j] : memref<64x64xf32>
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

func.func @nothing_to_gain(%a: memref<64x64xf32>, %x: f32) {
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      affine.store %x, %a[%i, %j] : memref<64x64xf32>
    }
  }
  return
}

func.func @prints(%a: memref<8x8xf32>) {
  affine.for %j = 0 to 8 {
    affine.for %i = 0 to 8 {
      %x = affine.load %a[%i, %j] : memref<8x8xf32>
      vector.print %x : f32
    }
  }
  return
}

func.func @vectors(%a: memref<64x64xf32>, %x: vector<4xf32>) {
  affine.for %j = 0 to 64 step 4 {
    affine.for %i = 0 to 64 {
      affine.vector_store %x, %a[%i, %j] : memref<64x64xf32>, vector<4xf32>
    }
  }
  return
}
