define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: '%b' is not defined
  %x = add i32 %b, 1
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: '%nowhere' is not defined
  br label %nowhere
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
  %x = add i32 %a, 1
; ERROR: '%x' is defined twice
  %x = add i32 %a, 1
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
  %3 = add i32 %a, 1
; ERROR: numbers must go up, and the next is %4
  %2 = add i32 %a, 1
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: '%a' is used as 'i64', but is defined as 'i32'
  %x = add i64 %a, 1
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: '%later' is used as 'i64', but is defined as 'i32'
  %x = add i64 %later, 1
  %later = add i32 1, 1
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: '%a' is a value, not a label
  br label %a
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: does not dominate
  %x = add i32 %x, 1
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
  br i1 %c, label %then, label %join
then:
  %x = add i32 %a, 1
  br label %join
join:
; ERROR: does not dominate
  %y = add i32 %x, 1
  ret void
}
; -----
declare i32 @g()
define void @f(i1 %c) personality ptr null {
  %x = invoke i32 @g() to label %ok unwind label %pad
pad:
  %e = landingpad i8 cleanup
  br label %ok
ok:
; ERROR: does not dominate
  %y = add i32 %x, 1
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
  %x = add i32 %a, 1
; ERROR: needs a terminator
next:
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
entry:
; ERROR: nothing may branch to the first block
  br label %entry
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
  br label %b
b:
  %x = add i32 1, 1
; ERROR: must precede the other instructions
  %y = phi i32 [ 1, %0 ]
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
  br i1 %c, label %b, label %b
b:
; ERROR: has 1 entries, but 2 edges
  %y = phi i32 [ 1, %0 ]
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
  br i1 %c, label %b, label %b
b:
; ERROR: must have one value
  %y = phi i32 [ 1, %0 ], [ 2, %0 ]
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
  br label %b
b:
; ERROR: no edge is left
  %y = phi i32 [ 1, %b ]
  ret void
}
; -----
declare i32 @g()
define void @f(i1 %c) personality ptr null {
; ERROR: must unwind to a block that starts with a pad
  invoke i32 @g() to label %b unwind label %b
b:
  ret void
}
; -----
define void @f(i1 %c) personality ptr null {
; ERROR: cannot lead to that pad
  br label %b
b:
  %e = landingpad i8 cleanup
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: needs a 'personality'
  resume i32 %a
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: has no result to name
  %x = store i32 1, ptr %p
  ret void
}
; -----
define void @f(i32 %a, i1 %c, ptr %p) {
; ERROR: did you mean 'store'?
  stoer i32 1, ptr %p
  ret void
}
