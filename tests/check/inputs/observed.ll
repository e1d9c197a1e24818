@table = global [2 x i32] [i32 2, i32 1]
@counter = internal global i32 0
@hidden = internal global i32 0
@pointers = internal constant [1 x ptr] [ptr @hidden]

declare void @grow(ptr)
declare i32 @peek(ptr) memory(read)

define void @pulse(ptr %register) {
  store volatile i32 0, ptr %register
  ret void
}

define i32 @next_id() {
  %old = load i32, ptr @counter
  %new = add i32 0, 1
  store i32 %new, ptr @counter
  ret i32 %new
}

define void @through_table() {
  ret void
}

define i32 @seen_by_reader(i32 %x) {
  %slot = alloca i32
  store i32 0, ptr %slot
  %seen = call i32 @peek(ptr %slot)
  ret i32 %seen
}

define void @stale(ptr %vector) {
  %data = load ptr, ptr %vector
  call void @grow(ptr %vector)
  store i8 1, ptr %data
  ret void
}

define i32 @signature(i64 %unused) {
  ret i32 0
}

define void @recursion(i1 %again) {
  br i1 %again, label %more, label %done
more:
  call void @recursion(i1 true)
  br label %done
done:
  ret void
}
