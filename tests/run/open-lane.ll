; RUN: run %s

; In LLVM 14 a lane that a mask leaves open is `undef`, and does not poison the lanes beside it.

define i32 @main() {
  %slot = alloca <4 x i8>
  %wide = shufflevector <3 x i8> <i8 7, i8 8, i8 9>, <3 x i8> undef, <4 x i32> <i32 0, i32 1, i32 2, i32 undef>
  store <4 x i8> %wide, <4 x i8>* %slot
  %cast = bitcast <4 x i8>* %slot to i32*
  %word = load i32, i32* %cast
  %first = and i32 %word, 255
  %is_right = icmp eq i32 %first, 7
  br i1 %is_right, label %right, label %wrong
right:
  ret i32 0
wrong:
  ret i32 1
}
