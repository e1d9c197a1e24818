; ERROR: the type '%t' is not defined
@g = external global %t
; -----
; ERROR: contains itself
%t = type { [1 x %t] }
; -----
%t = type {}
; ERROR: '%t' is defined twice
%t = type {}
; -----
declare void @f()
; ERROR: '@f' is defined twice
@f = global i8 0
; -----
; ERROR: '@h' is not defined
@g = global ptr @h
; -----
; ERROR: expected 2 elements
@g = global [2 x i8] [i8 1]
; -----
; ERROR: the comdat '$g' is not defined
@g = global i8 0, comdat
; -----
; ERROR: no block of this name
@g = global ptr blockaddress(@f, %b)
define void @f() { ret void }
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: '!3' is not defined
  ret void, !dbg !3
}
; -----
!0 = !{}
; ERROR: '!0' is defined twice
!0 = !{}
; -----
; ERROR: expected an attribute or '}'
attributes #0 = { speedy }
; -----
; ERROR: above the limit of 8388608
@g = external global i9999999999999999999999
; -----
; ERROR: never closed
@g = constant [1 x i8] c"a
; -----
; ERROR: a new line that starts a definition
@g = global i8 0 @h = global i8 0
; -----
define void @f() {
; ERROR: expected an instruction after this
  %x = add i8 1, 1
; -----
; ERROR: expected a function, a global, a type or metadata
hello
; -----
%a = type [1 x i8]
%b = type [1 x { %a, %a, %a, %a, %a, %a, %a, %a }]
%c = type [1 x { %b, %b, %b, %b, %b, %b, %b, %b }]
; ERROR: more than 4096 bytes of type
%d = type [1 x { %c, %c, %c, %c, %c, %c, %c, %c }]
; -----
; ERROR: only a struct may be named before it is defined
%a = type [1 x %b]
%b = type i8
; -----
; ERROR: a declaration must be 'external' or 'extern_weak'
declare internal void @f()
; -----
; ERROR: a way to select
$first = comdat sometimes
%second = type { nothing }
