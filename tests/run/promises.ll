; RUN: run %s --entry noundef
; RUN: run %s --entry nonnull
; RUN: run %s --entry backwards
; RUN: run %s --entry poison_by_zero
; RUN: run %s --entry hidden
; RUN: run %s --entry assembly

define void @take(i32 noundef %x, ptr %p) {
  ret void
}

define void @noundef() {
  call void @take(i32 poison, ptr null)
  ret void
}

define void @nonnull() {
  call void @take(i32 1, ptr noundef nonnull null)
  ret void
}

define ptr @backwards() {
  %slot = alloca i64
  %end = getelementptr nuw i8, ptr %slot, i64 8
  %back = getelementptr nuw i8, ptr %end, i64 -1
  ret ptr %back
}

define i32 @poison_by_zero() {
  %rest = srem i32 poison, 0
  ret i32 %rest
}

define i32 @hidden() {
  call void asm sideeffect "", "~{memory}"()
  %x = call i32 asm "", "=r,0"(i32 4)
  ret i32 %x
}

define void @assembly() {
  call void asm sideeffect "nop", ""()
  ret void
}
