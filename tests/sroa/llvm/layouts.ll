; RUN: opt -passes=sroa %s
target datalayout = "E-p:32:32-p1:16:16-ni:2"

declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)

; The first byte is the most significant.
define i8 @big_endian(i32 %x) {
  %s = alloca [4 x i8], align 4
  store i32 %x, ptr %s
  %v = load i8, ptr %s
  ret i8 %v
}

define i16 @small_pointer(ptr addrspace(1) %p) {
  %s = alloca [2 x i16]
  %second = getelementptr i16, ptr %s, i32 1
  store ptr addrspace(1) %p, ptr %second
  %v = load i16, ptr %second
  ret i16 %v
}

; A non-integral pointer may be copied, but never becomes an integer.
define i32 @non_integral(ptr %from, ptr %to, ptr addrspace(2) %p) {
  %copied = alloca { ptr addrspace(2) }
  %punned = alloca ptr addrspace(2)
  call void @llvm.memcpy.p0.p0.i32(ptr %copied, ptr %from, i32 4, i1 false)
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %copied, i32 4, i1 false)
  store ptr addrspace(2) %p, ptr %punned
  %v = load i32, ptr %punned
  ret i32 %v
}
