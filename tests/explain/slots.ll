; RUN: explain %s --mem2reg
; RUN: explain %s --mem2reg --json
; RUN: explain %s
; RUN: explain %s --sroa --mem2reg --function chain --json
; RUN: explain %s --function chain --dot

declare void @keep(ptr)

define void @chain() !dbg !3 {
  %"the counter" = alloca [4 x [4 x i32]]
    #dbg_declare(ptr %"the counter", !4, !DIExpression(), !5)
  %row = getelementptr [4 x i32], ptr %"the counter", i64 1
  %cell = getelementptr i32, ptr %row, i64 2
  call void @keep(ptr %cell), !dbg !6
  ret void
}

define i32 @pair(i32 %x) {
  %pair = alloca { i32, i32 }
  %mixed = alloca { i32, i32 }
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %x, ptr %pair
  store i32 %x, ptr %second
  %a = load i32, ptr %pair
  %b = load i32, ptr %second
  %shared = getelementptr i8, ptr %mixed, i64 4
  store i32 %a, ptr %mixed
  store volatile i32 %b, ptr %shared
  %c = load i32, ptr %mixed
  ret i32 %c
}

define void @unoptimized() noinline optnone {
  %1 = alloca i32
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "program.c", directory: "inputs")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 3, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "counter", scope: !3, file: !1, line: 4)
!5 = !DILocation(line: 4, column: 7, scope: !3)
!6 = !DILocation(line: 5, column: 3, scope: !3)
