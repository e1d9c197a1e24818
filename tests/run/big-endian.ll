; RUN: run %s --entry bytes

target datalayout = "E-p:32:32"

define { i8, i16, i8, i32 } @bytes() {
  %a = alloca i96, align 4
  store i96 u0x0102030405060708090A0B0C, ptr %a, align 4
  %first = load i8, ptr %a
  %lanes = bitcast i32 u0x00010002 to <2 x i16>
  %lane = extractelement <2 x i16> %lanes, i32 0
  store <8 x i1> <i1 0, i1 0, i1 0, i1 0, i1 0, i1 0, i1 1, i1 1>, ptr %a
  %mask = load i8, ptr %a
  %end = getelementptr ptr, ptr null, i32 1
  %size = ptrtoint ptr %end to i32
  %r1 = insertvalue { i8, i16, i8, i32 } poison, i8 %first, 0
  %r2 = insertvalue { i8, i16, i8, i32 } %r1, i16 %lane, 1
  %r3 = insertvalue { i8, i16, i8, i32 } %r2, i8 %mask, 2
  %r4 = insertvalue { i8, i16, i8, i32 } %r3, i32 %size, 3
  ret { i8, i16, i8, i32 } %r4
}
