; RUN: opt --cse %s

@g = global [4 x i32] zeroinitializer

define i32 @ordered(ptr %p, ptr %flag) {
  %a = load i32, ptr %p
  %same = load i32, ptr %p
  %v1 = load volatile i32, ptr %p
  %v2 = load volatile i32, ptr %p
  %b = load i32, ptr %p
  %acquired = load atomic i32, ptr %flag acquire, align 4
  %c = load i32, ptr %p
  %unused = load i32, ptr %flag
  call void @use(i32 %a, i32 %same, i32 %b, i32 %c)
  ret i32 %c
}

define void @constant_expressions() {
  %a = load i32, ptr getelementptr (i8, ptr @g, i64 4)
  %b = load i32, ptr getelementptr (i8, ptr @g, i64 4)
  %c = load i32, ptr getelementptr (i8, ptr @g, i64 8)
  call void @use(i32 %a, i32 %b, i32 %c, i32 0)
  ret void
}

declare void @use(i32, i32, i32, i32)
