; Unnamed values and blocks are numbered without gaps, and all that names them follows.
; RUN: opt -mem2reg -S %s

@targets = constant [2 x ptr] [ptr blockaddress(@f, %10), ptr blockaddress(@f, %12)]

define ptr @before() {
  ret ptr blockaddress(@f, %12)
}

define i32 @f(ptr %0, i32) {
  %3 = alloca i32
  %4 = alloca ptr
  %5 = alloca i32
  store i32 1, ptr %3
  store ptr blockaddress(@f, %10), ptr %4
  call i32 @f(ptr null, i32 %1)
  %9 = load ptr, ptr %4
  indirectbr ptr %9, [label %10, label %12]

10:                                               ; preds = %2
  store i32 2, ptr %3
  %11 = add i32 %6, %1
  br label %12

12:                                               ; preds = %10, %2
  %13 = phi i32 [ %11, %10 ], [ %6, %2 ]
  %14 = load i32, ptr %3
  %15 = add i32 %13, %14
  ret i32 %15

  uselistorder i32 %1, { 1, 0 }
}

; A new value is named after its slot, with the first suffix that is free.
define i32 @named(i1 %c) {
entry:
  %x = alloca i32
  %x.0 = add i32 1, 2
  store i32 %x.0, ptr %x
  br i1 %c, label %then, label %join
then:
  store i32 4, ptr %x
  br label %join
join:
  %v = load i32, ptr %x
  ret i32 %v
}
