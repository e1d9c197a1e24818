; RUN: opt -passes=sroa %s
; RUN: check %s -passes=sroa
target datalayout = "e-i64:64"

; Typed, chained and byte offsets all name the same ranges.
define i32 @offsets(i32 %x, i16 %y) {
  %s = alloca { i32, [2 x { i16, i32 }] }
  %row = getelementptr { i32, [2 x { i16, i32 }] }, ptr %s, i64 0, i32 1, i64 1
  %field = getelementptr { i16, i32 }, ptr %row, i64 0, i32 1
  store i32 %x, ptr %field
  store i16 %y, ptr %row
  %same = getelementptr i8, ptr %s, i64 16
  %v = load i32, ptr %same
  ret i32 %v
}

define { i8, i32 } @whole({ i8, i32 } %x, i8 %y) {
  %s = alloca { i8, i32 }
  store { i8, i32 } %x, ptr %s
  store i8 %y, ptr %s
  %v = load { i8, i32 }, ptr %s
  ret { i8, i32 } %v
}

; An integer is cut, and joined again.
define i64 @halves(i64 %x, i32 %y) {
  %s = alloca i64
  store i64 %x, ptr %s
  %high = getelementptr i8, ptr %s, i64 4
  store i32 %y, ptr %high
  %v = load i64, ptr %s
  ret i64 %v
}

; Anything else is not, and becomes a vector of the parts that are written.
define double @union(double %x, i16 %y) {
  %s = alloca double
  store double %x, ptr %s
  %top = getelementptr i8, ptr %s, i64 6
  store i16 %y, ptr %top
  %v = load double, ptr %s
  ret double %v
}

define float @lanes(<4 x float> %x, <2 x float> %y, i32 %i) {
  %s = alloca <4 x float>
  store <4 x float> %x, ptr %s
  %middle = getelementptr float, ptr %s, i64 1
  store <2 x float> %y, ptr %middle, align 4
  %lane = and i32 %i, 3
  %any = getelementptr inbounds float, ptr %s, i32 %lane
  %v = load float, ptr %any
  ret float %v
}

; The pointer that is loaded is the one that was stored, with no integer between them.
define i8 @provenance(i8 %x) {
  %target = alloca i8
  %s = alloca [8 x i8], align 8
  store i8 %x, ptr %target
  store ptr %target, ptr %s
  %p = load ptr, ptr %s
  %v = load i8, ptr %p
  ret i8 %v
}

define i32 @out_of_bounds(i32 %x) {
entry:
  %s = alloca [2 x i32]
  store i32 %x, ptr %s
  br i1 false, label %never, label %done
never:
  %before = getelementptr i32, ptr %s, i64 -1
  %after = getelementptr i32, ptr %s, i64 2
  %junk = load i32, ptr %before
  store i32 %junk, ptr %after
  br label %done
done:
  %v = load i32, ptr %s
  ret i32 %v
}
