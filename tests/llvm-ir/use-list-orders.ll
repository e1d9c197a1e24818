; RUN: opt -cse %s
; RUN: opt -mem2reg %s
; A use-list order or a summary stays only if no function has changed, as any may use the global.
@g = global i32 0

define void @unchanged() {
  store i32 1, ptr @g
  store volatile i32 2, ptr @g
  ret void
  uselistorder ptr @g, { 2, 1, 0 }
}

define void @changed() {
  %slot = alloca ptr
  store ptr @g, ptr %slot
  ret void
}

^0 = module: (path: "a.o", hash: (0, 0, 0, 0, 0))
