; A float and a pointer convert through an integer, which must not be taken back to the float.
; RUN: opt -passes=mem2reg %s

target datalayout = "e-i64:64"

define ptr @f(double %x) {
  %slot = alloca double
  store double %x, ptr %slot
  %p = load ptr, ptr %slot
  ret ptr %p
}
