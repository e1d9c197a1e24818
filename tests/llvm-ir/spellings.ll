; RUN: opt -mem2reg %s
; RUN: opt -mem2reg --reprint --data-layout=e-p:32:32 %s
; Rare spellings that LLVM takes.
target datalayout = "e"
@0 = global [4 x ptr] zeroinitializer
@"" = alias ptr, getelementptr inbounds inrange(-8, 8) (i8, ptr @0, i64 16)

define ptr @""(ptr %x) {
  %slot = alloca ptr
  %"" = alloca [u0x10 x i8]
  store ptr @1, ptr %slot
  %back = load ptr, ptr %slot
  call ptr @2(ptr %1)
  ret ptr %back
}

!properties = !{!0}
!0 = !DIObjCProperty(name: "width",
                     attributes: 2)
; NO-CHECK: the function calls itself for ever.
