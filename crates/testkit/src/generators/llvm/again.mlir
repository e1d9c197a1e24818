// True for most of its first calls, and never after those.
llvm.mlir.global internal @calls(0 : i32) : i32
llvm.func internal @again(%salt: i32) -> i1 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %three = llvm.mlir.constant(3 : i32) : i32
  %most = llvm.mlir.constant(14 : i32) : i32
  %calls = llvm.mlir.addressof @calls : !llvm.ptr
  %old = llvm.load %calls : !llvm.ptr -> i32
  %new = llvm.add %old, %one : i32
  llvm.store %new, %calls : i32, !llvm.ptr
  %mixed = llvm.add %new, %salt : i32
  %phase = llvm.urem %mixed, %three : i32
  %is_early = llvm.icmp "ult" %new, %most : i32
  %is_on = llvm.icmp "ne" %phase, %one : i32
  %again = llvm.and %is_early, %is_on : i1
  llvm.return %again : i1
}
