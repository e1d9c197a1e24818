; RUN: opt --canonicalize %s

define i32 @members({ i32, { i32, i32 } } %s, i32 %x, { i32, i32 } %pair) {
  %a = insertvalue { i32, { i32, i32 } } %s, i32 %x, 1, 0
  %inserted = extractvalue { i32, { i32, i32 } } %a, 1, 0
  %old = extractvalue { i32, { i32, i32 } } %a, 0
  %mixed = extractvalue { i32, { i32, i32 } } %a, 1
  %b = insertvalue { i32, { i32, i32 } } %a, { i32, i32 } %pair, 1
  %within = extractvalue { i32, { i32, i32 } } %b, 1, 0
  %literal = extractvalue { i32, i32 } { i32 4, i32 5 }, 1
  %zero = extractvalue { i32, i32 } zeroinitializer, 1
  call void (...) @use(i32 %inserted, i32 %old, { i32, i32 } %mixed, i32 %within, i32 %literal)
  ret i32 %zero
}

define void @flags(ptr %p) {
  %wraps = add i8 255, 2
  %poison = add nuw i8 255, 2
  %overlap = or disjoint i8 3, 1
  %negative = zext nneg i8 -1 to i32
  %bits = bitcast float 1.0 to i32
  %base = getelementptr inbounds { i32, i32 }, ptr %p, i32 0, i32 0
  call void (...) @use(i8 %wraps, i8 %poison, i8 %overlap, i32 %negative, i32 %bits, ptr %base)
  ret void
}

; Blocks and branches stay as they are.
define i32 @phis(i32 %x, i1 %c) {
entry:
  br i1 true, label %loop, label %exit
loop:
  %fixed = phi i32 [ %x, %entry ], [ %fixed, %loop ]
  %unused = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %unused, 1
  br i1 %c, label %loop, label %exit
exit:
  %r = phi i32 [ %fixed, %loop ], [ 0, %entry ]
  ret i32 %r
nowhere:
  %self = add i32 %self, 0
  ret i32 %self
}

define void @debug(i32 %x) !dbg !3 {
  %shown = mul i32 %x, %x, !dbg !6
    #dbg_value(i32 %shown, !5, !DIExpression(), !6)
  %folded = add i32 1, 2, !dbg !6
    #dbg_value(i32 %folded, !5, !DIExpression(), !6)
  ret void, !dbg !6
}

declare void @use(...)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "debug", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "v", scope: !3, file: !1)
!6 = !DILocation(line: 1, scope: !3)
