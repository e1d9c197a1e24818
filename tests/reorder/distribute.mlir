// RUN: opt --affine-loop-distribute %s
// RUN: explain --affine-loop-distribute %s

// Both loops compute %number.
func.func @forwards(%a: memref<9xi32> {llvm.noalias}, %b: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %number = arith.index_cast %i : index to i32
    affine.store %number, %a[%i + 1] : memref<9xi32>
    %v = affine.load %a[%i] : memref<9xi32>
    %w = arith.addi %v, %number : i32
    affine.store %w, %b[%i] : memref<8xi32>
  }
  return
}

func.func @cycle(%a: memref<8xi32> {llvm.noalias}, %b: memref<9xi32>) {
  affine.for %i = 0 to 8 {
    %u = affine.load %b[%i] : memref<9xi32>
    affine.store %u, %a[%i] : memref<8xi32>
    %v = affine.load %a[%i] : memref<8xi32>
    affine.store %v, %b[%i + 1] : memref<9xi32>
  }
  return
}
