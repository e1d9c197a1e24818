; RUN: check %s inputs/global-alias.ll

@g = global i32 0
define i32 @f(ptr %p) {
  store i32 1, ptr @g
  store i32 2, ptr %p
  %v = load i32, ptr @g
  ret i32 %v
}
