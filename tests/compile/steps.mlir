// RUN: opt --lower-affine --loop-invariant-code-motion %s
// RUN: opt --lower-affine --convert-scf-to-cf %s
// RUN: opt --convert-arith-to-llvm %s
// RUN: opt --lower-affine --finalize-memref-to-llvm --cse %s
// RUN: opt --test-lower-to-llvm %s
func.func @sum(%m: memref<8xi32>, %x: i32, %y: i32) -> i32 {
  %total = affine.for %i = 0 to 4 iter_args(%before = %x) -> i32 {
    %square = arith.muli %x, %x : i32
    // This stays in the loop, as it may fail.
    %quotient = arith.divsi %square, %y : i32
    affine.store %quotient, %m[%i * 2] : memref<8xi32>
    %after = arith.addi %before, %quotient overflow<nsw> : i32
    affine.yield %after : i32
  }
  return %total : i32
}

// NO-CHECK: lowering changes the type of its only function.
