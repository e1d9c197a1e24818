; RUN: opt -passes=sroa %s
; LLVM does not always give a bitcast of this type the order of bytes that memory has.

target datalayout = "E-m:e-i64:64-n32:64"

define i128 @bits(ppc_fp128 %x) {
  %s = alloca [1 x ppc_fp128]
  store ppc_fp128 %x, ptr %s
  %v = load i128, ptr %s
  ret i128 %v
}

; NO-CHECK: the interpreter has no ppc_fp128.
