; RUN: opt -passes=sroa %s
; RUN: check %s -passes=sroa

; A copy keeps poison to its own bytes, and pointers their provenance. It is forwarded, or stays in memory.

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define void @integer(ptr %from, ptr %to) {
  %s = alloca i64
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %s, i64 8, i1 false)
  ret void
}

; What is copied out depends on the path, so it cannot be forwarded.
define void @punned_pointer(ptr %from, ptr %to, ptr %p, i1 %c) {
  %s = alloca ptr
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 8, i1 false)
  br i1 %c, label %write, label %join
write:
  store ptr %p, ptr %s
  store i32 1, ptr %s
  br label %join
join:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %s, i64 8, i1 false)
  ret void
}

define i8 @main() {
  %from = alloca i64
  %to = alloca i64
  store i64 0, ptr %from
  %fourth = getelementptr i8, ptr %from, i64 3
  store volatile i8 poison, ptr %fourth
  call void @integer(ptr %from, ptr %to)
  call void @punned_pointer(ptr %to, ptr %from, ptr null, i1 false)
  %first = load i8, ptr %from
  ret i8 %first
}
