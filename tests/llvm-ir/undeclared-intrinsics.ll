; RUN: opt -sroa %s
; RUN: opt -sroa --reprint %s
; Without a declaration, calls of one name may differ in their types. So none may be added.
define void @f(ptr %d, ptr %s) {
  %a = alloca [16 x i8]
  call void @llvm.memcpy.p0.p0.i32(ptr %a, ptr %s, i32 8, i1 false)
  %q = getelementptr i8, ptr %a, i32 8
  store i32 1, ptr %q
  call void @llvm.memcpy.p0.p0.i32(ptr %d, ptr %a, i32 8, i1 true)
  ret void
}
define void @g(ptr %d, ptr %s) {
  call void @llvm.memcpy.p0.p0.i32(ptr %d, ptr %s, i64 4, i1 false)
  ret void
}
