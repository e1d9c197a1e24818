; Calls of `llvm.dbg.declare` give calls of `llvm.dbg.value`, which is then declared.
; RUN: opt -mem2reg %s

define i32 @f(i32 %a) !dbg !3 {
  %x = alloca i32
  call void @llvm.dbg.declare(metadata i32* %x, metadata !4, metadata !6), !dbg !5
  store i32 %a, i32* %x
  %v = load i32, i32* %x
  ret i32 %v
}

declare void @llvm.dbg.declare(metadata, metadata, metadata)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", unit: !0)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DIExpression(DW_OP_LLVM_fragment, 32, 32)
