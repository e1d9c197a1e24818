; RUN: opt -mem2reg %s
; RUN: opt -mem2reg --ignore-optnone %s
; RUN: opt -disable-output %s

define i32 @f() #0 {
  %x = alloca i32
  store i32 1, ptr %x
  %v = load i32, ptr %x
  ret i32 %v
}

attributes #0 = { noinline optnone }
