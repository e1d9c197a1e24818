@unread = internal global i32 0

declare i64 @fread(ptr captures(none), i64, i64, ptr captures(none)) nounwind

define i64 @inferred(ptr %to, ptr %file) {
  %count = call i64 @fread(ptr %to, i64 1, i64 4, ptr %file)
  ret i64 %count
}

define internal i32 @of_byte(i32 range(i32 0, 256) %x) {
  %third = udiv i32 %x, 3
  ret i32 %third
}

define internal i32 @of_constant(i32 %x, i32 %factor) {
  %product = mul i32 %x, 5
  ret i32 %product
}

define internal i32 @known_result() {
  ret i32 poison
}

define i32 @caller(i8 %byte) {
  %x = zext i8 %byte to i32
  %third = call i32 @of_byte(i32 %x)
  %product = call i32 @of_constant(i32 %third, i32 5)
  %seven = call i32 @known_result()
  %sum = add i32 %product, 7
  ret i32 %sum
}

define internal i1 @either(i1 noundef %a, i1 noundef %b) {
  %either = or i1 %a, %b
  ret i1 %either
}

define i1 @passes_poison(i1 %a, i8 %x) {
  %next = add nsw i8 %x, 1
  %b = icmp slt i8 %next, 0
  %either = call i1 @either(i1 %a, i1 %b)
  ret i1 %either
}

define i1 @never_wraps(ptr %start, i64 %size) {
  %end = getelementptr nuw i8, ptr %start, i64 %size
  %is_ordered = icmp uge ptr %end, %start
  ret i1 true
}

define void @arbitrary_twice(ptr %out) {
  store i16 1, ptr %out
  call void @look()
  store i16 2, ptr %out
  call void @look()
  store i16 3, ptr %out
  call void @look()
  store i16 4, ptr %out
  call void @look()
  store i16 4, ptr %out
  call void @look()
  store i16 4, ptr %out
  call void @look()
  store i16 4, ptr %out
  ret void
}

declare void @look()
