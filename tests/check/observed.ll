; RUN: check %s inputs/observed.ll

; The other version gives the same results on a first call, and differs in something else.

@table = global [2 x i32] [i32 1, i32 2]
@counter = internal global i32 0
@hidden = internal global i32 0
@pointers = internal constant [1 x ptr] [ptr @hidden]

declare void @grow(ptr)
declare i32 @peek(ptr) memory(read)

define void @pulse(ptr %register) {
  store volatile i32 1, ptr %register
  store volatile i32 0, ptr %register
  ret void
}

define i32 @next_id() {
  %old = load i32, ptr @counter
  %new = add i32 %old, 1
  store i32 %new, ptr @counter
  ret i32 %new
}

define void @through_table() {
  store i32 5, ptr @hidden
  ret void
}

define i32 @seen_by_reader(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %seen = call i32 @peek(ptr %slot)
  ret i32 %seen
}

define void @stale(ptr %vector) {
  call void @grow(ptr %vector)
  %data = load ptr, ptr %vector
  store i8 1, ptr %data
  ret void
}

define i32 @signature(i32 %unused) {
  ret i32 0
}

define void @recursion(i1 %again) {
  br i1 %again, label %more, label %done
more:
  call void @recursion(i1 false)
  br label %done
done:
  ret void
}
