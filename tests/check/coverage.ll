; RUN: check %s inputs/coverage.ll
; RUN: check %s inputs/coverage.ll --min-coverage 50
; RUN: check %s inputs/coverage.ll --min-coverage 51
; RUN: check %s inputs/coverage.ll --json
; RUN: check %s %s

define i32 @same(i32 %x) {
  ret i32 %x
}

; Both returns differ in the other version, and no square is 2.
define i8 @half_reached(i8 %x) {
  %square = mul i8 %x, %x
  %is_two = icmp eq i8 %square, 2
  br i1 %is_two, label %never, label %always
never:
  ret i8 1
always:
  %twice = add i8 %x, %x
  ret i8 %twice
}
