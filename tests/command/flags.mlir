// RUN: opt -mem2reg %s -S --mlir-print-debuginfo=false
// RUN: opt %s --pass-pipeline=builtin.module(llvm.func(mem2reg))
// RUN: opt %s -p function(mem2reg) --mlir-print-op-generic --mlir-print-debuginfo
// RUN: opt %s --mem2reg=region-simplify=false -disable-output -stats
// RUN: opt %s --mem2reg=simplify
// RUN: opt missing.mlir

func.func @f(%x: i32) -> i32 {
  %s = memref.alloca() : memref<i32>
  memref.store %x, %s[] : memref<i32>
  %y = memref.load %s[] : memref<i32>
  return %y : i32 loc("a.c":3:4)
}
