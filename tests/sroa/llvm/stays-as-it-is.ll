; RUN: opt --promote %s
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; Whole loads and stores would spread the poison, so the bytes stay a copy.
define i32 @poison(ptr %s) {
  %a = alloca {i64, i64}
  store i32 5, ptr %s
  %h = getelementptr i8, ptr %s, i64 4
  store i32 poison, ptr %h
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %s, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %a, i64 16, i1 false)
  %v = load i32, ptr %s
  ret i32 %v
}

define void @huge(ptr %d, ptr %s) {
  %a = alloca [70000 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %s, i64 70000, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %a, i64 70000, i1 false)
  ret void
}

define double @double_double(ppc_fp128 %x) {
  %a = alloca ppc_fp128
  store ppc_fp128 %x, ptr %a
  %v = load double, ptr %a
  ret double %v
}

; After a branch, the buffer would have no fixed place in the frame.
declare void @use(ptr)
define i32 @static_slot(i1 %c) {
  %a = alloca i32
  %b = alloca i32
  store i32 0, ptr %a
  %p = select i1 %c, ptr %a, ptr %b
  store i32 1, ptr %p
  %buffer = alloca [16 x i8]
  call void @use(ptr %buffer)
  %v = load i32, ptr %a
  ret i32 %v
}

; A new branch could part threads that run in step.
define i32 @convergent(i1 %c) convergent {
  %a = alloca i32
  %b = alloca i32
  store i32 0, ptr %a
  %p = select i1 %c, ptr %a, ptr %b
  store i32 1, ptr %p
  %v = load i32, ptr %a
  ret i32 %v
}

declare void @llvm.localescape(...)
define i32 @entry_block(i1 %c) {
  %a = alloca i32
  %b = alloca i32
  %e = alloca i32
  store i32 0, ptr %a
  %p = select i1 %c, ptr %a, ptr %b
  store i32 1, ptr %p
  call void (...) @llvm.localescape(ptr %e)
  %v = load i32, ptr %a
  ret i32 %v
}
