; RUN: check %s inputs/odd-byte.ll

declare void @use(ptr)
define i8 @f(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  store i8 9, ptr %q
  call void @use(ptr %p)
  %v = load i8, ptr %q
  ret i8 %v
}
