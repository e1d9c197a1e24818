; RUN: opt -passes=sroa %s

declare void @reads(ptr readonly captures(address, read_provenance))
declare void @keeps(ptr readonly)

define i32 @call(i32 %x) {
  %s = alloca [2 x i32]
  %second = getelementptr i32, ptr %s, i64 1
  store i32 %x, ptr %second
  call void @reads(ptr %s)
  %v = load i32, ptr %second
  ret i32 %v
}

; A later call could write through the copy that this one keeps.
define i32 @captured(i32 %x) {
  %s = alloca i32
  store i32 %x, ptr %s
  call void @keeps(ptr %s)
  call void @keeps(ptr null)
  %v = load i32, ptr %s
  ret i32 %v
}

define i32 @unknown_offset(i32 %x, i64 %i) {
  %s = alloca [2 x i32]
  store i32 %x, ptr %s
  %p = getelementptr i32, ptr %s, i64 %i
  %a = load i32, ptr %p
  %b = load i32, ptr %s
  %v = add i32 %a, %b
  ret i32 %v
}
