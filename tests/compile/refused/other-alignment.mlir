// llc would align the i64 to 8 bytes.
// RUN: compile %s --target sve --emit llvm-ir
module attributes {llvm.data_layout = "e-i64:32"} {
  llvm.mlir.global external @pair() : !llvm.struct<(i32, i64)>
}
