; True for most of its first calls, and never after those.
@calls = internal global i32 0
define internal i1 @again(i32 %salt) {
  %old = load i32, ptr @calls
  %new = add i32 %old, 1
  store i32 %new, ptr @calls
  %mixed = add i32 %new, %salt
  %phase = urem i32 %mixed, 3
  %is_early = icmp ult i32 %new, 14
  %is_on = icmp ne i32 %phase, 1
  %again = and i1 %is_early, %is_on
  ret i1 %again
}
