; RUN: check %s -passes=mem2reg

; A type's selector does not depend on the slots, and a reference of WebAssembly is no address.

target datalayout = "e-p20:8:8-ni:20"

@type = external constant ptr

declare i32 @llvm.eh.typeid.for.p0(ptr)

define i32 @selector() {
  %slot = alloca i32
  store i32 0, ptr %slot
  %selector = call i32 @llvm.eh.typeid.for.p0(ptr @type)
  ret i32 %selector
}

define i32 @reference(i32 %x, ptr addrspace(20) %function) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %value = load i32, ptr %slot
  ret i32 %value
}
