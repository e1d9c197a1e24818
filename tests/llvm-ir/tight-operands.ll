; RUN: opt -mem2reg %s
; A name needs no space around it. The constant that takes its place does.
declare void @use(i32, ptr, float)

define i64 @f() {
  %a = alloca i32
  %b = alloca ptr
  %c = alloca float
  store i32 7, ptr %a
  store ptr null, ptr %b
  store float 1.0, ptr %c
  %"v" = load i32, ptr %a
  %w = load ptr, ptr %b
  %x = load float, ptr %c
  call void @use(i32 noundef%v, ptr%w, float%x)
  %wide = zext i32%"v"to i64
  ret i64%wide
}
