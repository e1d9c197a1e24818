; RUN: check %s inputs/public-gone.ll

define i32 @f() { ret i32 1 }
define i32 @g() { ret i32 1 }
