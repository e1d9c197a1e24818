; RUN: check %s inputs/global-external.ll

@g = external global i32
define i32 @f() {
  %v = load i32, ptr @g
  ret i32 %v
}
