// An unknown op may be a symbol table: the call means the inner @visit, which writes.
// RUN: opt --sroa %s

llvm.func @visit(!llvm.ptr {llvm.nocapture, llvm.readonly})

"gpu.module"() <{sym_name = "device"}> ({
  llvm.func @visit(!llvm.ptr)
  llvm.func @kernel(%x: i32) -> i32 {
    %one = llvm.mlir.constant(1 : i32) : i32
    %s = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
    llvm.store %x, %s : i32, !llvm.ptr
    llvm.call @visit(%s) : (!llvm.ptr) -> ()
    %v = llvm.load %s : !llvm.ptr -> i32
    llvm.return %v : i32
  }
}) : () -> ()
// NO-CHECK: the interpreter does not look inside unknown ops
