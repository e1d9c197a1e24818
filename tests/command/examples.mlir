// RUN: opt --mem2reg ../../examples/sum.mlir
// RUN: opt --mem2reg ../../examples/gcd.mlir
