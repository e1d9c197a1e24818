; What LLVM's rules say of slots.
; RUN: opt -mem2reg %s

declare i32 @setjmp(ptr) returns_twice
declare void @may_jump()
declare void @throws(ptr swifterror)
declare void @takes(ptr inalloca(i32))
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare void @llvm.assume(i1)
declare void @llvm.fake.use(...)

; A volatile access keeps its slot. An atomic one does not: no other thread has the address.
define i32 @volatile_and_atomic() {
  %kept = alloca i32
  %gone = alloca i32
  store volatile i32 1, ptr %kept
  store atomic i32 2, ptr %gone seq_cst, align 4
  %a = load i32, ptr %kept
  %b = load atomic i32, ptr %gone acquire, align 4
  %sum = add i32 %a, %b
  ret i32 %sum
}

; After a longjmp, only a volatile variable is promised its last value.
define i32 @calls_setjmp(ptr %buffer) {
entry:
  %kept = alloca i32
  %gone = alloca i32
  store volatile i32 1, ptr %kept
  store i32 1, ptr %gone
  %code = call i32 @setjmp(ptr %buffer) returns_twice
  %first = icmp eq i32 %code, 0
  br i1 %first, label %work, label %jumped
work:
  store volatile i32 2, ptr %kept
  call void @may_jump()
  unreachable
jumped:
  %a = load volatile i32, ptr %kept
  %b = load i32, ptr %gone
  %sum = add i32 %a, %b
  ret i32 %sum
}

; The callee reads and writes a slot that it is passed.
define ptr @swifterror_and_inalloca() {
  %passed = alloca swifterror ptr
  %local = alloca swifterror ptr
  %arguments = alloca inalloca i32
  store ptr null, ptr %passed
  call void @throws(ptr swifterror %passed)
  %error = load ptr, ptr %passed
  store ptr %error, ptr %local
  store i32 1, ptr %arguments
  call void @takes(ptr inalloca(i32) %arguments)
  %v = load ptr, ptr %local
  ret ptr %v
}

; The promise is reached through the handle. Splitting the coroutine saves any value that lives across a suspension.
define i32 @coroutine(i32 %n) presplitcoroutine {
  %promise = alloca i32
  %local = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  store i32 %n, ptr %promise
  store i32 %n, ptr %local
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  %a = load i32, ptr %promise
  %b = load i32, ptr %local
  %sum = add i32 %a, %b
  ret i32 %sum
}

; What a load promised goes with it, and does not move to the value that takes its place.
define ptr @promises(ptr %p) {
  %slot = alloca ptr
  %stored = load ptr, ptr %p
  store ptr %stored, ptr %slot
  %v = load ptr, ptr %slot, !nonnull !{}, !noundef !{}
  ret ptr %v
}

define i32 @hints(ptr %p) {
  %slot = alloca i32
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %p), "align"(ptr %slot, i64 4) ]
  store i32 1, ptr %slot
  %v = load i32, ptr %slot
  call void (...) @llvm.fake.use(ptr %slot)
  call void (...) @llvm.fake.use(i32 %v)
  ret i32 %v
}

; An operand bundle and inline assembly may do anything with an address.
define void @escapes() {
  %bundled = alloca i32
  %in_assembly = alloca i32
  call void @may_jump() [ "deopt"(ptr %bundled) ]
  call void asm "", "=*m"(ptr elementtype(i32) %in_assembly)
  ret void
}
