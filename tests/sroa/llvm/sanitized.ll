; A sanitizer reports a read of a slot that is not alive, so only the chosen one may be read.
; RUN: opt -passes=sroa %s

declare void @set(ptr)
declare void @llvm.lifetime.start.p0(ptr)

define i32 @chosen(i1 %is_rare) sanitize_address {
entry:
  %usual = alloca i32
  %rare = alloca i32
  store i32 0, ptr %usual
  br i1 %is_rare, label %make, label %join
make:
  call void @llvm.lifetime.start.p0(ptr %rare)
  call void @set(ptr %rare)
  br label %join
join:
  %p = phi ptr [ %usual, %entry ], [ %rare, %make ]
  %v = load i32, ptr %p
  ret i32 %v
}
