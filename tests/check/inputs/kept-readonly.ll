declare void @keep(ptr readonly)
declare void @use()
define void @f() {
  %p = alloca i32
  store i32 1, ptr %p
  call void @keep(ptr %p)
  call void @use()
  ret void
}
