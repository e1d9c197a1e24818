// RUN: compile %s --target sve
llvm.func @f(%p: !llvm.ptr, %q: !llvm.ptr) {
  %row = llvm.load %p : !llvm.ptr -> vector<[2]xi128>
  llvm.store %row, %q : vector<[2]xi128>, !llvm.ptr
  llvm.return
}
