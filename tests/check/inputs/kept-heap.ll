declare ptr @malloc(i64)
declare void @keep(ptr)
define void @f() {
  %p = call ptr @malloc(i64 4)
  call void @keep(ptr %p)
  ret void
}
