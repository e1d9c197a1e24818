; The kinds and fields of metadata that came after LLVM 14.
source_filename = "metadata.c"
!nodes = !{!10, !11, !12, !13, !14, !15, !16, !17, !18, !19, !20, !21, !22, !23, !24, !25, !26}
!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!0}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !DIFile(filename: "a.c", directory: "/dir")
!2 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_C_plus_plus, sourceLanguageVersion: 201703, file: !1, emissionKind: FullDebug, nameTableKind: Apple)
!10 = !DIBasicType(name: "int", size: 101, dataSize: 99, num_extra_inhabitants: 102)
!11 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !10, ptrAuthKey: 2, ptrAuthIsAddressDiscriminated: true, ptrAuthExtraDiscriminator: 1234, ptrAuthIsaPointer: false, ptrAuthAuthenticatesNullValues: true)
!12 = !DIDerivedType(tag: DW_TAG_member, baseType: !10, size: !DIExpression(DW_OP_constu, 1), offset: !DIExpression(DW_OP_constu, 2))
!13 = !DICompositeType(tag: DW_TAG_enumeration_type, size: 103, num_extra_inhabitants: 104, specification: !14, enumKind: DW_APPLE_ENUM_KIND_Open)
!14 = !DICompositeType(tag: DW_TAG_array_type, baseType: !10, size: !DIExpression(DW_OP_constu, 3), offset: 7, bitStride: i32 105)
!15 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: null), spFlags: DISPFlagDefinition, unit: !2, targetFuncName: "target", keyInstructions: true)
!16 = !DILocation(line: 106, column: 107, scope: !15, atomGroup: 108, atomRank: 3)
!17 = !DILabel(scope: !15, name: "label", file: !1, line: 109, column: 110, isArtificial: true, coroSuspendIdx: 111)
!18 = distinct !DIAssignID()
!19 = !DISubrangeType(name: "range", scope: !15, file: !1, line: 112, size: 113, align: 8, flags: DIFlagArtificial, baseType: !10, lowerBound: -114, upperBound: 115, stride: 116, bias: 117)
!20 = !DIFixedPointType(name: "fixed", size: 118, align: 16, encoding: DW_ATE_signed_fixed, flags: DIFlagArtificial, kind: Binary, factor: -4)
!21 = !DIFixedPointType(name: "ratio", size: 32, encoding: DW_ATE_unsigned_fixed, kind: Rational, numerator: 1234, denominator: 340282366920938463463374607431768211455)
!22 = !DILabel(scope: !15, name: "plain", file: !1, line: 119)
!23 = !DICompositeType(tag: DW_TAG_enumeration_type, enumKind: DW_APPLE_ENUM_KIND_Closed)
!24 = !DIStringType(name: "string", size: !DIExpression(DW_OP_constu, 4))
!25 = !DIObjCProperty(name: "property", setter: "set", getter: "get")
!26 = !DIFile(filename: "", directory: "", source: "")
