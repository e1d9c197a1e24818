llvm.func @__gxx_personality_v0(...) -> i32
llvm.func @__cxa_throw(!llvm.ptr, !llvm.ptr, !llvm.ptr)
llvm.func internal @throw_if(%throws: i1, %x: i32) -> i32 {
  llvm.cond_br %throws, ^throw, ^return
^throw:
  %null = llvm.mlir.zero : !llvm.ptr
  llvm.call @__cxa_throw(%null, %null, %null) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
  llvm.unreachable
^return:
  %square = llvm.mul %x, %x : i32
  llvm.return %square : i32
}
