; A variable gets a value at each store and each merge.
; RUN: opt -mem2reg %s
; RUN: opt --reprint %s

declare void @may_throw()
declare i32 @__CxxFrameHandler3(...)

define i32 @declared(i1 %c, i32 %a) !dbg !3 {
entry:
  %x = alloca i32
  %address = alloca ptr
    #dbg_declare(ptr %x, !4, !DIExpression(), !5)
    #dbg_declare(ptr %address, !4, !DIExpression(DW_OP_plus_uconst, 4), !5)
    #dbg_value(!DIArgList(ptr %x, i32 %a), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_deref, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !5)
    #dbg_label(!6, !5)
  store ptr null, ptr %address
  store i32 %a, ptr %x
  br i1 %c, label %then, label %join
then:
  store i32 2, ptr %x
  br label %join
join:
  %v = load i32, ptr %x, !dbg !5
    #dbg_value(i32 %v, !4, !DIExpression(DW_OP_LLVM_convert, 32, DW_ATE_signed, DW_OP_stack_value), !5)
    #dbg_value(!{}, !4, !DIExpression(), !5)
  ret i32 %v, !dbg !5
}

define i32 @assignment_tracking(i32 %a) !dbg !7 {
  %x = alloca i32, !DIAssignID !10
    #dbg_assign(i1 poison, !8, !DIExpression(), !10, ptr %x, !DIExpression(), !9)
  store i32 %a, ptr %x, !DIAssignID !11
    #dbg_assign(i32 %a, !8, !DIExpression(), !11, ptr %x, !DIExpression(), !9)
  %v = load i32, ptr %x
  ret i32 %v
}

; The block of a `catchswitch` takes a phi, and nothing else.
define i32 @funclets() personality ptr @__CxxFrameHandler3 !dbg !12 {
entry:
  %x = alloca i32
    #dbg_declare(ptr %x, !13, !DIExpression(), !14)
  store i32 1, ptr %x
  invoke void @may_throw() to label %second unwind label %dispatch
second:
  store i32 2, ptr %x
  invoke void @may_throw() to label %third unwind label %dispatch
third:
  invoke void @may_throw() to label %exit unwind label %cleanup
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %catch = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %catch to label %exit
cleanup:
  %pad = cleanuppad within none []
  %seen = load i32, ptr %x
  call void @may_throw() [ "funclet"(token %pad), "deopt"(i32 %seen) ]
  cleanupret from %pad unwind to caller
exit:
  %v = load i32, ptr %x
  ret i32 %v
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "declared", unit: !0)
!4 = !DILocalVariable(name: "x", scope: !3, type: !15)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DILabel(scope: !3, name: "top", file: !1, line: 1)
!7 = distinct !DISubprogram(name: "assignment_tracking", unit: !0)
!8 = !DILocalVariable(name: "x", scope: !7, type: !15)
!9 = !DILocation(line: 2, scope: !7)
!10 = distinct !DIAssignID()
!11 = distinct !DIAssignID()
!12 = distinct !DISubprogram(name: "funclets", unit: !0)
!13 = !DILocalVariable(name: "x", scope: !12, type: !15)
!14 = !DILocation(line: 3, scope: !12)
!15 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
