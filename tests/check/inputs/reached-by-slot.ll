declare void @use(ptr)
define i32 @f() {
  %p = alloca i32
  %q = alloca ptr
  store i32 9, ptr %p
  store ptr %p, ptr %q
  call void @use(ptr %q)
  %v = load i32, ptr %p
  ret i32 9
}
