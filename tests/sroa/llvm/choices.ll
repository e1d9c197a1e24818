; RUN: opt -passes=sroa %s
; RUN: check %s -passes=sroa
; RUN: explain %s -passes=sroa<preserve-cfg>

@other = global i32 7

define i32 @select(i1 %c, i32 %x, i32 %y) {
  %a = alloca i32
  %b = alloca i32
  store i32 %x, ptr %a
  store i32 %y, ptr %b
  %p = select i1 %c, ptr %a, ptr %b
  %v = load i32, ptr %p
  ret i32 %v
}

; The load sees the store that follows the phi.
define i32 @phi(i1 %c, i32 %x) {
entry:
  %s = alloca [2 x i32]
  %second = getelementptr i32, ptr %s, i64 1
  store i32 1, ptr %second
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %p = phi ptr [ %s, %side ], [ %second, %entry ]
  store i32 %x, ptr %s
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @index(i1 %c, i32 %x) {
  %s = alloca [2 x i32]
  store [2 x i32] [i32 1, i32 2], ptr %s
  %i = zext i1 %c to i64
  %p = getelementptr i32, ptr %s, i64 %i
  store i32 %x, ptr %p
  %v = load i32, ptr %s
  ret i32 %v
}

; Other memory is touched only when it was chosen.
define i32 @other_memory(i1 %c, i32 %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %p = select i1 %c, ptr %a, ptr @other
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @walk() {
entry:
  %s = alloca [40 x i32]
  br label %loop
loop:
  %p = phi ptr [ %s, %entry ], [ %next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %more, %loop ]
  store i32 %i, ptr %p
  %next = getelementptr i32, ptr %p, i64 1
  %more = add i32 %i, 1
  %again = icmp ult i32 %more, 40
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %s
  ret i32 %v
}
