declare ptr @malloc(i64)

define void @copied_as_integer(ptr %out) {
  %p = call ptr @malloc(i64 4)
  store i32 5, ptr %p
  %address = ptrtoint ptr %p to i64
  store i64 %address, ptr %out
  ret void
}

define i64 @address_bits() {
  %slot = alloca i8
  %address = ptrtoint ptr %slot to i64
  %low = and i64 %address, 4095
  ret i64 %low
}

define i32 @path_on_unwritten() {
  ret i32 1
}

define i32 @number_for_poison(i32 %x) {
  ret i32 %x
}

define i32 @path_on_undef() {
  br i1 undef, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
