; Every kind of debug record, as LLVM 19 has them.
source_filename = "records.c"

define i32 @records(i32 %a, i1 %c) !dbg !3 {
entry:
  %x = alloca i32, align 4
  %pair = alloca { i32, i32 }, align 4
  %tracked = alloca i32, align 4, !DIAssignID !12
    #dbg_assign(i1 undef, !13, !DIExpression(), !12, ptr %tracked, !DIExpression(), !7)
    #dbg_declare(ptr %x, !5, !DIExpression(), !7)
    #dbg_declare(ptr %pair, !8, !DIExpression(), !7)
  call void @llvm.lifetime.start.p0(i64 4, ptr %x)
  store i32 1, ptr %x, align 4, !dbg !7
  store i32 %a, ptr %pair, align 4, !dbg !7
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 2, ptr %second, align 4, !dbg !11
  br i1 %c, label %then, label %exit, !dbg !11

then:
    #dbg_label(!10, !11)
    #dbg_value(!DIArgList(i32 %a, i32 7), !14, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !11)
    #dbg_value(!{}, !14, !DIExpression(), !11)
    #dbg_value(i32 %sum, !14, !DIExpression(), !11)
  %sum = add i32 %a, 1, !dbg !15
    #dbg_value(i32 %sum, !14, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !11)
  store i32 %sum, ptr %x, align 4, !dbg !15
  br label %exit

exit:
  %which = phi i32 [ 0, %then ], [ %a, %entry ], !dbg !11
  %0 = load i32, ptr %x, align 4, !dbg !7
  %1 = load i32, ptr %second, align 4, !dbg !7
  %2 = add i32 %0, %1
  ret i32 %2, !dbg !11
}

declare void @llvm.lifetime.start.p0(i64, ptr)

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "records.c", directory: "/")
!3 = distinct !DISubprogram(name: "records", file: !2, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "x", scope: !3, file: !2, line: 2, type: !16)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 2, column: 3, scope: !3)
!8 = !DILocalVariable(name: "pair", scope: !3, file: !2, line: 3, type: !9)
!9 = !DICompositeType(tag: DW_TAG_structure_type, name: "pair", size: 64, elements: !{})
!10 = !DILabel(scope: !3, name: "then", file: !2, line: 4)
!11 = !DILocation(line: 5, column: 6, scope: !3)
!12 = distinct !DIAssignID()
!13 = !DILocalVariable(name: "tracked", scope: !3, file: !2, line: 6, type: !6)
!14 = !DILocalVariable(name: "sum", scope: !3, file: !2, line: 7, type: !6)
!15 = !DILocation(line: 20, column: 1, scope: !17, inlinedAt: !18)
!16 = !DIDerivedType(tag: DW_TAG_typedef, name: "number", baseType: !6)
!17 = distinct !DISubprogram(name: "inlined", file: !2, line: 19, type: !4, spFlags: DISPFlagDefinition, unit: !1)
!18 = distinct !DILocation(line: 8, column: 9, scope: !3)
