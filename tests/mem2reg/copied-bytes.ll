; Bytes that a copy brings may be poison one by one, and may hold a pointer. A slot that takes them is promoted only if
; it is then read as one value.
; RUN: explain %s -passes=mem2reg
; RUN: check %s -passes=mem2reg

target datalayout = "e-i64:64"

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define double @whole(ptr %from) {
  %s = alloca i64
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 8, i1 false)
  %v = load double, ptr %s
  ret double %v
}

define i8 @part(ptr %from) {
  %s = alloca i64
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 8, i1 false)
  %v = load i8, ptr %s
  ret i8 %v
}

define i64 @updated(ptr %from) {
  %s = alloca i64
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 8, i1 false)
  store i8 0, ptr %s
  %v = load i64, ptr %s
  ret i64 %v
}

define ptr @pointer_in(ptr %from) {
  %s = alloca i64
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 8, i1 false)
  %v = load ptr, ptr %s
  ret ptr %v
}

define void @pointer_out(ptr %to, ptr %p) {
  %s = alloca i64
  store ptr %p, ptr %s
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %s, i64 8, i1 false)
  ret void
}

define void @through(ptr %from, ptr %to) {
  %s = alloca ptr
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %s, i64 8, i1 false)
  ret void
}
