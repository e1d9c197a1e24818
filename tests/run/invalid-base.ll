; No number has base 99, so this gives 0.
; RUN: run %s

@digits = constant [3 x i8] c"12\00"
@format = constant [5 x i8] c"%ld\0A\00"

declare i64 @strtol(ptr, ptr, i32)
declare i32 @printf(ptr, ...)

define i32 @main() {
  %number = call i64 @strtol(ptr @digits, ptr null, i32 99)
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret i32 0
}
