// RUN: compile %s --emit llvm-ir
// Every kind of debug information reaches LLVM IR. tests/peers/translate compares it with mlir-translate's.
#file = #llvm.di_file<"a.toy" in "/src">
#other = #llvm.di_file<"b.toy" in "">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C_plus_plus_14, file = #file, producer = "toy", isOptimized = true, emissionKind = Full, nameTableKind = None, splitDebugFilename = "a.dwo">
#int = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32, encoding = DW_ATE_signed>
#self = #llvm.di_composite_type<recId = distinct[1]<>, isRecSelf = true>
#next = #llvm.di_derived_type<tag = DW_TAG_pointer_type, baseType = #self, sizeInBits = 64, dwarfAddressSpace = 0>
#list = #llvm.di_composite_type<recId = distinct[1]<>, tag = DW_TAG_structure_type, name = "list", file = #file, line = 2, flags = "Public|TypePassByValue", sizeInBits = 128, alignInBits = 64,
  elements = #llvm.di_derived_type<tag = DW_TAG_member, name = "head", baseType = #int, sizeInBits = 32>, #llvm.di_derived_type<tag = DW_TAG_member, name = "tail", baseType = #next, sizeInBits = 64, offsetInBits = 64>>
#array = #llvm.di_composite_type<tag = DW_TAG_array_type, baseType = #int, dataLocation = #llvm.di_expression<[DW_OP_push_object_address, DW_OP_deref]>,
  elements = #llvm.di_subrange<count = 4 : i64, lowerBound = -1 : i64>, #llvm.di_generic_subrange<count = #llvm.di_expression<[DW_OP_constu(2)]>, lowerBound = #llvm.di_expression<[DW_OP_constu(1)]>, stride = #llvm.di_expression<[DW_OP_constu(4)]>>>
#string = #llvm.di_string_type<tag = DW_TAG_string_type, name = "text", sizeInBits = 8, encoding = DW_ATE_ASCII>
#space = #llvm.di_namespace<name = "space", scope = #unit, exportSymbols = false>
#module = #llvm.di_module<file = #file, scope = #unit, name = "m", includePath = "/inc", line = 1, isDecl = true>
#type = #llvm.di_subroutine_type<callingConvention = DW_CC_normal, types = #llvm.di_null_type, #int, #list, #array, #string>
#f_self = #llvm.di_subprogram<recId = distinct[2]<>, isRecSelf = true>
#f = #llvm.di_subprogram<recId = distinct[2]<>, id = distinct[3]<>, compileUnit = #unit, scope = #space, name = "f", linkageName = "f", file = #file, line = 4, scopeLine = 5, subprogramFlags = "Definition|Optimized", type = #type,
  retainedNodes = #llvm.di_imported_entity<tag = DW_TAG_imported_module, scope = #f_self, entity = #module, file = #file, line = 4>>
#inlined = #llvm.di_subprogram<id = distinct[4]<>, compileUnit = #unit, scope = #other, name = "inlined", file = #other, line = 1, subprogramFlags = "LocalToUnit|Definition", type = #llvm.di_subroutine_type<>, annotations = #llvm.di_annotation<name = "key", value = "value">>
#declared = #llvm.di_subprogram<scope = #file, name = "g", file = #file, line = 3, type = #llvm.di_subroutine_type<>>
#block = #llvm.di_lexical_block<scope = #f, file = #file, line = 6, column = 3>
#included = #llvm.di_lexical_block_file<scope = #block, file = #other, discriminator = 2>
#x = #llvm.di_local_variable<scope = #f, name = "x", file = #file, line = 4, arg = 1, type = #int>
#p = #llvm.di_local_variable<scope = #block, name = "p", file = #file, line = 6, alignInBits = 64, type = #list, flags = Artificial>
#label = #llvm.di_label<scope = #f, name = "again", file = #file, line = 8>
#count = #llvm.di_global_variable<scope = #unit, name = "count", linkageName = "count", file = #file, line = 1, type = #int, isDefined = true>
#common = #llvm.di_common_block<scope = #f, name = "shared", file = #file, line = 5>
#member = #llvm.di_global_variable<scope = #common, name = "member", file = #file, line = 5, type = #int, isLocalToUnit = true>

llvm.mlir.global @count(0 : i32) {dbg_exprs = [#llvm.di_global_variable_expression<var = #count, expr = <>>, #llvm.di_global_variable_expression<var = #member, expr = <[DW_OP_plus_uconst(4)]>>]} : i32

llvm.func @g(i32) loc(fused<#declared>["a.toy":3:1])

llvm.func @f(%x: i32, %p: !llvm.ptr) {
  llvm.intr.dbg.value #x #llvm.di_expression<[DW_OP_LLVM_fragment(0, 16)]> = %x : i32 loc("a.toy":4:8)
  llvm.intr.dbg.declare #p = %p : !llvm.ptr loc(fused<#block>["a.toy":6:7])
  llvm.intr.dbg.label #label loc("a.toy":8:1)
  llvm.call @g(%x) : (i32) -> () loc("named"("a.toy":9:3))
  llvm.call @g(%x) : (i32) -> () loc(callsite(fused<#inlined>["b.toy":2:3] at "a.toy":10:3))
  llvm.call @g(%x) : (i32) -> () loc(fused<#included>["b.toy":11:3])
  llvm.call @g(%x) : (i32) -> () loc(fused["a.toy":12:3, "a.toy":12:9])
  llvm.return loc("a.toy":13:1)
} loc(fused<#f>["a.toy":4:1])
