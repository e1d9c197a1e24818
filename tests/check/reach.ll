; RUN: check %s inputs/reach.ll
; RUN: run %s --replay inputs/reach.json
; RUN: run inputs/reach.ll --replay inputs/reach.json
; RUN: run %s --replay %s
; RUN: check %s inputs/reach.ll --save-input %s

; Each function is wrong in the other version, but only on inputs that take some finding.

define void @chain(ptr %state) {
  %field = getelementptr i8, ptr %state, i64 32
  %frame = load ptr, ptr %field
  %counter = load ptr, ptr %frame
  %old = load i64, ptr %counter
  %new = add i64 %old, 1
  store i64 %new, ptr %counter
  ret void
}

define i32 @callback(ptr %table, i32 %x) {
  %function = load ptr, ptr %table
  %result = call i32 %function(i32 %x)
  ret i32 %result
}

define i32 @magic(ptr %header) {
  %tag = load i32, ptr %header
  %mixed = xor i32 %tag, 1234567
  %is_known = icmp eq i32 %mixed, 89504847
  br i1 %is_known, label %known, label %other
known:
  ret i32 1
other:
  ret i32 0
}

define i64 @high_bits(i64 %x) {
  %high = lshr i64 %x, 40
  ret i64 %high
}
