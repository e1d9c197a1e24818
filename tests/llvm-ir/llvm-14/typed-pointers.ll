; Pointers stay typed, and get the casts that LLVM 14 needs.
; RUN: opt -mem2reg %s
; RUN: opt --reprint %s

%list = type { %list*, [2 x %list]*, void (%list)* }

@empty = global %list zeroinitializer
@vtable = constant { [2 x i8*] } zeroinitializer
@point = global i8** getelementptr inbounds ({ [2 x i8*] }, { [2 x i8*] }* @vtable, i32 0, inrange i32 0, i32 1)
@folded = global i32 select (i1 icmp eq (%list* @empty, %list* null), i32 1, i32 udiv (i32 ptrtoint (%list* @empty to i32), i32 2))

declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
declare void @llvm.lifetime.start.p0i8(i64, i8*)
declare void @takes(x86_mmx, i8 addrspace(1)*) readonly

define i8* @punned(i1 %c, %list* %head) {
entry:
  %slot = alloca %list*
  %bytes = bitcast %list** %slot to i8*
  call void @llvm.lifetime.start.p0i8(i64 8, i8* %bytes)
  store %list* %head, %list** %slot
  br i1 %c, label %then, label %join
then:
  %as_function = bitcast %list** %slot to i32 (...)**
  store i32 (...)* bitcast (i8* (i1, %list*)* @punned to i32 (...)*), i32 (...)** %as_function
  br label %join
join:
  %as_bytes = bitcast %list** %slot to i8**
  %v = load i8*, i8** %as_bytes
  call void bitcast (i8* (i1, %list*)* @punned to void (i8*)*)(i8* %v)
  ret i8* %v
}

; A copy becomes a load and a store through pointers to the slot's type.
define void @copied(i8* %from, i8* %to) {
  %slot = alloca double
  %bytes = bitcast double* %slot to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %bytes, i8* align 8 %from, i64 8, i1 false)
  %value = load double, double* %slot
  %other = alloca double
  store double %value, double* %other
  %out = bitcast double* %other to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %to, i8* %out, i64 8, i1 false)
  ret void
}
