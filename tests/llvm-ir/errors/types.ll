define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: expected the function's result type 'void', found 'i32'
  ret i32 1
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: expected floating-point numbers, found 'i32'
  %x = fadd i32 %a, %a
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: cannot turn 'i32' into 'i64'
  %x = trunc i32 %a to i64
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: cannot turn 'ptr' into 'i64'
  %x = bitcast ptr %p to i64
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: expected the type 'i1', found 'i32'
  br i32 %a, label %b, label %b
b:
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: expected a pointer, found 'i32'
  %x = load i8, i32 %a
  ret void
}
; -----
define void @f(i8* %p) {
; ERROR: expected 'i32*', found 'i8*'
  %x = load i32, i8* %p
  ret void
}
; -----
%t = type opaque
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: expected a type that has a size
  %x = alloca %t
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: names a field of '{ i8 }'
  %x = getelementptr { i8 }, ptr %p, i32 0, i32 1
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: has no member 2
  %x = extractvalue [2 x i8] poison, 2
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: each lane of a mask
  %x = shufflevector <1 x i8> poison, <1 x i8> poison, <1 x i32> <i32 2>
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: must be a power of two
  %x = alloca i8, align 3
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: cannot be 'release'
  %x = load atomic i8, ptr %p release, align 1
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: must state its alignment
  %x = load atomic i8, ptr %p acquire
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: has one case twice
  switch i8 0, label %b [ i8 -1, label %b i8 255, label %b ]
b:
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: do not match the type of the call
  call void (i8, ...) %p(i32 1)
  ret void
}
; -----
declare void @llvm.assume(i1)
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: the types that it is declared with
  call void @llvm.assume(i8 1)
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: expected a pointer for these attributes
  call void %p(i32 nonnull 1)
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: expected a range of 'i8'
  %x = load i8, ptr %p, !range !{i32 0, i32 1}
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: expected a constant of type 'float'
  %x = fneg float 0x3FB999999999999A
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: expected a constant, found '%a'
  store [1 x i32] [i32 %a], ptr %p
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: expected a constant of type 'float'
  %x = fneg float 1.0e39
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: expected a constant of type 'float'
  %x = fneg float f0x3C00
  ret void
}
