// Euclid's algorithm in the llvm dialect, with a slot for each variable, as clang -O0 would have it.
llvm.func @gcd(%x: i32, %y: i32) -> i32 {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %a = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %b = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %x, %a : i32, !llvm.ptr
  llvm.store %y, %b : i32, !llvm.ptr
  llvm.br ^test
^test:
  %0 = llvm.load %b : !llvm.ptr -> i32
  %done = llvm.icmp "eq" %0, %zero : i32
  llvm.cond_br %done, ^exit, ^step
^step:
  %1 = llvm.load %a : !llvm.ptr -> i32
  %2 = llvm.load %b : !llvm.ptr -> i32
  %3 = llvm.urem %1, %2 : i32
  llvm.store %2, %a : i32, !llvm.ptr
  llvm.store %3, %b : i32, !llvm.ptr
  llvm.br ^test
^exit:
  %4 = llvm.load %a : !llvm.ptr -> i32
  llvm.return %4 : i32
}
