; What only older releases have: typed pointers, more constant expressions, and debug calls.
source_filename = "typed.c"
target triple = "x86_64-apple-macosx11.0.0"

%list = type { %list*, %outer*, i32 }
%outer = type { %list, [2 x %list*], void (%outer*)* }

@head = global %list { %list* @head, %outer* null, i32 1 }
@table = constant { [2 x i8*] } { [2 x i8*] [i8* bitcast (%list* @head to i8*), i8* blockaddress(@walk, %loop)] }
@entry = global i8** getelementptr inbounds ({ [2 x i8*] }, { [2 x i8*] }* @table, i32 0, inrange i32 0, i32 1)
@weak = extern_weak global i32
@chosen = global i64 select (i1 icmp eq (i32* @weak, i32* null), i64 1, i64 udiv exact (i64 ptrtoint (i32* @weak to i64), i64 4))
@negated = global double fneg (double uitofp (i64 ptrtoint (i32* @weak to i64) to double))
@lane = global i32 extractelement (<2 x i32> bitcast (i64 ptrtoint (i32* @weak to i64) to <2 x i32>), i32 1)
@alias = alias i32, getelementptr inbounds (%list, %list* @head, i32 0, i32 2)

declare x86_mmx @old(i8* nocapture readonly, %list* byval(%list)) argmemonly uwtable

define i32 @walk(%list* %start) !dbg !3 {
entry:
  %node = alloca %list*, align 8
  %copy = alloca %list, align 8
  call void @llvm.dbg.declare(metadata %list** %node, metadata !5, metadata !DIExpression()), !dbg !7
  call void @llvm.dbg.declare(metadata %list* %copy, metadata !8, metadata !DIExpression()), !dbg !7
  store %list* %start, %list** %node, align 8, !dbg !7
  br label %loop

loop:
  call void @llvm.dbg.label(metadata !10), !dbg !7
  %0 = load %list*, %list** %node, align 8, !dbg !11
  %1 = bitcast %list* %0 to i8*
  %2 = bitcast %list* %copy to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* align 8 %2, i8* align 8 %1, i64 24, i1 false), !dbg !11
  %next = getelementptr inbounds %list, %list* %copy, i32 0, i32 0
  %3 = load %list*, %list** %next, align 8, !dbg !11
  store %list* %3, %list** %node, align 8, !dbg !7
  %4 = icmp ne %list* %3, null
  br i1 %4, label %loop, label %exit

exit:
  %field = getelementptr inbounds %list, %list* %copy, i32 0, i32 2
  %5 = load i32, i32* %field, align 8
  ret i32 %5
}

; A new declaration changes the ids in this function too, which no pass touches.
define i32 @untouched(i1 %c) {
  %1 = call i32 @walk(%list* @head)
  br i1 %c, label %2, label %3

2:
  br label %3

3:
  %4 = phi i32 [ 7, %2 ], [ %1, %0 ]
  ret i32 %4
}

declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.label(metadata)
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "typed.c", directory: "/")
!3 = distinct !DISubprogram(name: "walk", file: !2, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "node", scope: !3, file: !2, line: 2, type: !6)
!6 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !9, size: 64)
!7 = !DILocation(line: 2, column: 3, scope: !3)
!8 = !DILocalVariable(name: "copy", scope: !3, file: !2, line: 3, type: !9)
!9 = !DICompositeType(tag: DW_TAG_structure_type, name: "list", size: 192, elements: !{})
!10 = !DILabel(scope: !3, name: "loop", file: !2, line: 4)
!11 = !DILocation(line: 5, column: 6, scope: !3)
