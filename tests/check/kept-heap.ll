; RUN: check %s inputs/kept-heap.ll

declare ptr @malloc(i64)
declare void @keep(ptr)
define void @f() {
  %p = call ptr @malloc(i64 4)
  call void @keep(ptr %p)
  store i32 7, ptr %p
  ret void
}
