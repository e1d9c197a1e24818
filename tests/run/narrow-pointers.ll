; RUN: run %s
; RUN: run %s --entry leak

; 16 bits are too few to give each of 5,000 slots its own address. A live one keeps its own.

target datalayout = "e-p:16:16"

@format = constant [4 x i8] c"%d\0A\00"

declare i16 @printf(ptr, ...)

define i16 @through_integer(i16 %x) {
  %slot = alloca i16
  %address = ptrtoint ptr %slot to i16
  %same = inttoptr i16 %address to ptr
  store i16 %x, ptr %same
  %value = load i16, ptr %slot
  ret i16 %value
}

define i16 @main() {
entry:
  %count = alloca i16
  store i16 0, ptr %count
  %address = ptrtoint ptr %count to i16
  br label %loop
loop:
  %same = inttoptr i16 %address to ptr
  %old = load i16, ptr %same
  %copy = call i16 @through_integer(i16 %old)
  %new = add i16 %copy, 1
  store i16 %new, ptr %count
  %done = icmp eq i16 %new, 5000
  br i1 %done, label %exit, label %loop
exit:
  call i16 (ptr, ...) @printf(ptr @format, i16 %new)
  ret i16 0
}

define void @leak() {
entry:
  br label %loop
loop:
  %slot = alloca [100 x i8]
  br label %loop
}
