; RUN: check %s inputs/reached-by-global.ll

@g = global ptr null
declare void @use()
define i32 @f() {
  %p = alloca i32
  store i32 9, ptr %p
  store ptr %p, ptr @g
  call void @use()
  %v = load i32, ptr %p
  store ptr null, ptr @g
  ret i32 %v
}
