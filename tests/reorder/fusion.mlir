// RUN: opt --affine-loop-fusion %s
// RUN: explain --affine-loop-fusion %s

func.func @producer_and_consumer(%a: memref<8xi32>, %x: i32) -> i32 {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<8xi32>
  }
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to 8 iter_args(%s = %zero) -> i32 {
    %v = affine.load %a[%i] : memref<8xi32>
    %t = arith.addi %s, %v : i32
    affine.yield %t : i32
  }
  return %sum : i32
}

func.func @reads_ahead(%a: memref<9xi32> {llvm.noalias}, %b: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<9xi32>
  }
  affine.for %i = 0 to 8 {
    %v = affine.load %a[%i + 1] : memref<9xi32>
    affine.store %v, %b[%i] : memref<8xi32>
  }
  return
}

func.func @needs_the_result(%a: memref<8xi32>, %zero: i32) {
  %sum = affine.for %i = 0 to 8 iter_args(%s = %zero) -> i32 {
    %v = affine.load %a[%i] : memref<8xi32>
    %t = arith.addi %s, %v : i32
    affine.yield %t : i32
  }
  affine.for %i = 0 to 8 {
    affine.store %sum, %a[%i] : memref<8xi32>
  }
  return
}
