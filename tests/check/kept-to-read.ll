; RUN: check %s -passes=sroa

; A callee that may keep a pointer only to read through it cannot change the slot in a later call.

declare void @keep(ptr readonly captures(address, read_provenance))
declare void @later()

define i32 @f(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  call void @keep(ptr %slot)
  call void @later()
  %v = load i32, ptr %slot
  ret i32 %v
}
