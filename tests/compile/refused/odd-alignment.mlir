// RUN: compile --emit llvm-ir %s
llvm.func @f(%x: i32, %p: !llvm.ptr) {
  llvm.store %x, %p {alignment = 3 : i64} : i32, !llvm.ptr
  llvm.return
}
