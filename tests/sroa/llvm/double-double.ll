; RUN: opt -passes=sroa %s

target datalayout = "E-m:e-i64:64-n32:64"

define i128 @bits(ppc_fp128 %x) {
  %s = alloca [1 x ppc_fp128]
  store ppc_fp128 %x, ptr %s
  %v = load i128, ptr %s
  ret i128 %v
}
