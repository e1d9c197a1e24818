; What no pass touches keeps its spelling, also inside a function that a pass changes.
; RUN: opt -mem2reg %s

@text   =  constant [2 x i8] c"};"   ; not the end of anything

define   i32 @untouched ( i32 %7 ) { %9 = add   i32 %7 , u0x10   ret i32 %9 }

define i32 @touched(i32 %x) {   ; a comment on the header
  %slot = alloca i32
  ; This comment goes with the store.
  store i32 %x, ptr %slot
  %v = load i32, ptr %slot

  ; This one stays.
  %sum   = add nsw nuw i32   %v ,u0x10   ; and so does this
  ret i32 %sum
}   ; the end

define i32 @one_line() { %s = alloca i32 store i32 1, ptr %s %v = load i32, ptr %s ret i32 %v }
