; RUN: check %s inputs/global-store.ll

@g = global i32 0
define void @f() {
  store i32 0, ptr @g
  ret void
}
