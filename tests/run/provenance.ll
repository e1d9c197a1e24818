; RUN: run %s --entry through_wide_integer
; RUN: run %s --entry stale_through_integer
; RUN: run %s --entry into_a_neighbour
; RUN: run %s --entry misaligned
; RUN: run %s --entry padding
; RUN: run %s --entry after_lifetime
; RUN: run %s --entry constant

@fixed = constant i32 1
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @llvm.lifetime.end.p0(ptr)

define i32 @through_wide_integer() {
  %slot = alloca i32
  %pair = alloca { i64, ptr }, align 16
  store i32 42, ptr %slot
  store i64 7, ptr %pair
  %second = getelementptr i8, ptr %pair, i64 8
  store ptr %slot, ptr %second
  %both = load i128, ptr %pair
  %high = lshr i128 %both, 64
  %address = trunc i128 %high to i64
  %back = inttoptr i64 %address to ptr
  %v = load i32, ptr %back
  ret i32 %v
}

define i32 @stale_through_integer() {
  %p = call ptr @malloc(i64 4)
  %address = ptrtoint ptr %p to i64
  call void @free(ptr %p)
  %other = call ptr @malloc(i64 4)
  %back = inttoptr i64 %address to ptr
  %v = load i32, ptr %back
  ret i32 %v
}

; The address is right, but the pointer is still that of the first slot.
define void @into_a_neighbour() {
  %a = alloca i32
  %b = alloca i32
  %from = ptrtoint ptr %a to i64
  %to = ptrtoint ptr %b to i64
  %distance = sub i64 %to, %from
  %p = getelementptr i8, ptr %a, i64 %distance
  store i32 1, ptr %p
  ret void
}

define void @misaligned() {
  %a = alloca [8 x i8], align 4
  store i64 1, ptr %a, align 8
  ret void
}

define i32 @padding() {
  %a = alloca { i8, i16 }, align 4
  store i32 -1, ptr %a
  store { i8, i16 } { i8 1, i16 2 }, ptr %a
  %v = load i32, ptr %a
  ret i32 %v
}

define void @after_lifetime() {
  %a = alloca i32
  call void @llvm.lifetime.end.p0(ptr %a)
  store i32 1, ptr %a
  ret void
}

define void @constant() {
  store i32 2, ptr @fixed
  ret void
}
