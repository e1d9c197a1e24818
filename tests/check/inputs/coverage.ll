define i32 @same(i32 %x) {
  ret i32 %x
}

define i8 @half_reached(i8 %x) {
  %square = mul i8 %x, %x
  %is_two = icmp eq i8 %square, 2
  br i1 %is_two, label %never, label %always
never:
  ret i8 2
always:
  %twice = shl i8 %x, 1
  ret i8 %twice
}
