; RUN: check %s inputs/free.ll
; Each function but the last looks different in the other file, and is right there.

declare ptr @malloc(i64)

define void @copied_as_integer(ptr %out) {
  %dead = alloca i32
  %p = call ptr @malloc(i64 4)
  store i32 5, ptr %p
  store ptr %p, ptr %out
  ret void
}

define i64 @address_bits() {
  %dead = alloca [100 x i8]
  %slot = alloca i8
  %address = ptrtoint ptr %slot to i64
  %low = and i64 %address, 4095
  ret i64 %low
}

define i32 @path_on_unwritten() {
  %slot = alloca i1
  %c = load i1, ptr %slot
  br i1 %c, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

define i32 @number_for_poison(i32 %x) {
  %v = shl i32 %x, 32
  ret i32 %v
}

define i32 @path_on_undef() {
  ret i32 2
}
