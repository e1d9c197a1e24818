// RUN: opt --affine-hoist-loads --affine-rotate %s

// A size is the same wherever it is read, so the load leaves the loop, and is still affine.
func.func @size_in_loop(%a: memref<?xf32> {llvm.noalias}, %b: memref<8xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 8 {
    %n = memref.dim %a, %c0 : memref<?xf32>
    %last = affine.load %a[symbol(%n) - 1] : memref<?xf32>
    affine.store %last, %b[%i] : memref<8xf32>
  }
  return
}

func.func @size_as_bound(%a: memref<8x?xf32>) {
  affine.for %i = 0 to 8 {
    %c1 = arith.constant 1 : index
    %n = memref.dim %a, %c1 : memref<8x?xf32>
    affine.for %j = 1 to %n {
      %l = affine.load %a[%i, symbol(%n) - %j] : memref<8x?xf32>
      %t = arith.addf %l, %l : f32
      affine.store %t, %a[%i, symbol(%n) - %j - 1] : memref<8x?xf32>
    }
  }
  return
}

// Any pure op of symbols gives a symbol.
func.func @computed_in_loop(%a: memref<?xf32> {llvm.noalias}, %b: memref<8x8xf32> {llvm.noalias}, %p: index, %q: index) {
  affine.for %i = 0 to 8 {
    %k = arith.xori %p, %q : index
    affine.for %j = 0 to 8 {
      %x = affine.load %a[symbol(%k) + %i] : memref<?xf32>
      affine.store %x, %b[%i, %j] : memref<8x8xf32>
    }
  }
  return
}
