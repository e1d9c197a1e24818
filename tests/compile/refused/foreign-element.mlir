// RUN: compile --emit llvm-ir %s
llvm.func @f() {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x vector<4x!other.ptr> : (i32) -> !llvm.ptr
  %x = llvm.load volatile %slot : !llvm.ptr -> i16
  llvm.return
}
