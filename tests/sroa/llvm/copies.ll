; RUN: opt -passes=sroa %s
; RUN: explain %s -passes=sroa
target datalayout = "e-i64:64"

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)

; Only what is read is loaded, with the alignment that it has there, and the copy's scopes.
define i32 @unread(ptr %from) {
  %s = alloca [64 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr align 16 %from, i64 256, i1 false), !noalias !0
  %third = getelementptr i32, ptr %s, i64 2
  %v = load i32, ptr %third
  ret i32 %v
}

; The padding travels too, straight from the source.
define void @padding(ptr %from, ptr %to, i8 %x) {
  %s = alloca { i8, i32 }
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 8, i1 false)
  store i8 %x, ptr %s
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %s, i64 8, i1 false)
  ret void
}

define void @never_written(ptr %to, i8 %x) {
  %s = alloca [32 x i8]
  store i8 %x, ptr %s
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %s, i64 32, i1 false)
  ret void
}

; The type comes down the chain of copies, wherever the chain starts.
define ptr @chain(ptr %p) {
  %middle = alloca [16 x i8], align 8
  %last = alloca [16 x i8], align 8
  %first = alloca [16 x i8], align 8
  store ptr %p, ptr %first
  call void @llvm.memcpy.p0.p0.i64(ptr %middle, ptr %first, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %last, ptr %middle, i64 16, i1 false)
  %v = load ptr, ptr %last
  ret ptr %v
}

define i32 @overlapping(i32 %x, i8 %byte) {
  %s = alloca [3 x i32]
  %second = getelementptr i32, ptr %s, i64 1
  %third = getelementptr i32, ptr %s, i64 2
  store i32 %x, ptr %s
  call void @llvm.memset.p0.i64(ptr %second, i8 %byte, i64 8, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %second, ptr %s, i64 8, i1 false)
  %a = load i32, ptr %second
  %b = load i32, ptr %third
  %v = add i32 %a, %b
  ret i32 %v
}

define i32 @large_remainder(ptr %from, ptr %to, i32 %x) {
  %s = alloca [10 x i32], align 16
  call void @llvm.lifetime.start.p0(ptr %s)
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 40, i1 false)
  store i32 %x, ptr %s
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %s, i64 40, i1 false)
  ret i32 %x
}

define i32 @volatile(ptr %from, i32 %x) {
  %s = alloca [4 x i32]
  %rest = getelementptr i32, ptr %s, i64 1
  store i32 %x, ptr %s
  call void @llvm.memcpy.p0.p0.i64(ptr %rest, ptr %from, i64 12, i1 true)
  %a = load i32, ptr %s
  %b = load i32, ptr %rest
  %v = add i32 %a, %b
  ret i32 %v
}

define i32 @unknown_length(i32 %x, i64 %n) {
  %s = alloca [4 x i32]
  %rest = getelementptr i32, ptr %s, i64 1
  store i32 %x, ptr %s
  call void @llvm.memset.p0.i64(ptr %rest, i8 1, i64 %n, i1 false)
  %v = load i32, ptr %s
  ret i32 %v
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
