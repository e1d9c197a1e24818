; RUN: opt -passes=mem2reg -stats %s

declare i32 @may_throw()
declare i32 @personality(...)

; Each of two edges from one block has an entry.
define i32 @duplicate_edges(i32 %key) {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  switch i32 %key, label %other [ i32 0, label %join
                                  i32 1, label %join ]
other:
  store i32 2, ptr %x
  br label %join
join:
  %v = load i32, ptr %x
  ret i32 %v
}

; No load sees the merge of %dead, and %same holds one value on both paths.
define i32 @pruned(i1 %c, i32 %a) {
entry:
  %dead = alloca i32
  %same = alloca i32
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %dead
  store i32 %a, ptr %same
  br label %join
right:
  store i32 2, ptr %dead
  store i32 %a, ptr %same
  br label %join
join:
  %v = load i32, ptr %same
  ret i32 %v
}

; An invoke passes its own result along the normal edge, and the landing pad never sees it.
define i32 @invoke_result(i1 %c) personality ptr @personality {
entry:
  %x = alloca i32
  store i32 7, ptr %x
  br i1 %c, label %first, label %second
first:
  %a = invoke i32 @may_throw() to label %second unwind label %pad
second:
  %merged = phi i32 [ %a, %first ], [ 0, %entry ]
  store i32 %merged, ptr %x
  %b = invoke i32 @may_throw() to label %done unwind label %pad
done:
  store i32 %b, ptr %x
  br label %exit
pad:
  %exception = landingpad { ptr, i32 } cleanup
  br label %exit
exit:
  %v = load i32, ptr %x
  ret i32 %v
}

; Each trip makes a new slot, so the load never sees the store of the trip before.
define i32 @alloca_in_loop(i1 %c) {
entry:
  br label %loop
loop:
  %x = alloca i32
  %v = load i32, ptr %x
  store i32 1, ptr %x
  br i1 %c, label %loop, label %done
done:
  ret i32 %v
}

define i32 @unreachable_predecessor(i1 %c) {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  br i1 %c, label %then, label %join
then:
  store i32 2, ptr %x
  br label %join
dead:
  %own = load i32, ptr %x
  %again = add i32 %again, %own
  store i32 %again, ptr %x
  br label %join
join:
  %v = load i32, ptr %x
  ret i32 %v
}
