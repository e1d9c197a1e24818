// Debug information, alias information and loop annotations, as mlir-opt 22 prints them.
// ROUNDTRIP

#di_basic_type = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32, encoding = DW_ATE_signed>
#di_composite_type = #llvm.di_composite_type<recId = distinct[0]<>, isRecSelf = true>
#di_file = #llvm.di_file<"a.c" in "/src">
#di_module = #llvm.di_module<name = "m">
#di_namespace = #llvm.di_namespace<name = "n", exportSymbols = false>
#di_null_type = #llvm.di_null_type
#di_compile_unit = #llvm.di_compile_unit<id = distinct[1]<>, sourceLanguage = DW_LANG_C11, file = #di_file, producer = "cc", isOptimized = false, emissionKind = Full, nameTableKind = None>
#di_derived_type = #llvm.di_derived_type<tag = DW_TAG_pointer_type, baseType = #di_composite_type, sizeInBits = 64, dwarfAddressSpace = 0>
#di_global_variable = #llvm.di_global_variable<name = "g", file = #di_file, line = 0, type = #di_basic_type, isDefined = true>
#di_imported_entity = #llvm.di_imported_entity<tag = DW_TAG_imported_module, scope = #di_file, entity = #di_module>
#di_subroutine_type = #llvm.di_subroutine_type<callingConvention = DW_CC_normal, types = #di_null_type, #di_basic_type>
#di_composite_type1 = #llvm.di_composite_type<recId = distinct[0]<>, tag = DW_TAG_structure_type, name = "node", flags = "Public|SingleInheritance|MultipleInheritance|VirtualInheritance|NonTrivial", elements = #di_derived_type, #llvm.di_subrange<count = 4 : i64>>
#di_global_variable_expression = #llvm.di_global_variable_expression<var = #di_global_variable, expr = <>>
#di_subprogram = #llvm.di_subprogram<id = distinct[2]<>, compileUnit = #di_compile_unit, scope = #di_namespace, name = "f", file = #di_file, line = 4294967295, subprogramFlags = "Definition|Optimized", type = #di_subroutine_type, retainedNodes = #di_imported_entity>
#di_lexical_block = #llvm.di_lexical_block<scope = #di_subprogram, file = #di_file, line = 2, column = 3>
#di_label = #llvm.di_label<scope = #di_lexical_block, name = "again">
#di_local_variable = #llvm.di_local_variable<scope = #di_lexical_block, name = "x", arg = 1, type = #di_composite_type1, flags = Private>
module {
  llvm.mlir.global external @g() {addr_space = 0 : i32, dbg_exprs = [#di_global_variable_expression]} : i32
  llvm.func @f(%arg0: !llvm.ptr, %arg1: i32) {
    llvm.intr.dbg.declare #di_local_variable = %arg0 : !llvm.ptr
    llvm.intr.dbg.value #di_local_variable #llvm.di_expression<[DW_OP_constu(18446744073709551615), DW_OP_LLVM_convert(32, DW_ATE_signed), DW_OP_stack_value, DW_OP_LLVM_fragment(0, 32)]> = %arg1 : i32
    llvm.intr.dbg.label #di_label
    llvm.return
  }
}

// -----

#access_group = #llvm.access_group<id = distinct[0]<>>
#alias_scope_domain = #llvm.alias_scope_domain<id = distinct[1]<>, description = "f">
#loop_annotation = #llvm.loop_annotation<mustProgress = true>
#loop_unroll = #llvm.loop_unroll<count = 2 : i32>
#tbaa_root = #llvm.tbaa_root<id = "C">
#alias_scope = #llvm.alias_scope<id = "a", domain = #alias_scope_domain>
#loop_vectorize = #llvm.loop_vectorize<disable = false, width = 4 : i32, followupAll = #loop_annotation>
#loop_annotation1 = #llvm.loop_annotation<vectorize = #loop_vectorize, unroll = #loop_unroll, parallelAccesses = #access_group>
#tbaa_type_desc = #llvm.tbaa_type_desc<id = "int", members = {<#tbaa_root, 0>}>
#tbaa_type_desc1 = #llvm.tbaa_type_desc<id = "pair", members = {<#tbaa_type_desc, 0>, <#tbaa_type_desc, 4>}>
#tbaa_tag = #llvm.tbaa_tag<base_type = #tbaa_type_desc1, access_type = #tbaa_type_desc, offset = 4, constant = true>
module {
  llvm.func @f(%arg0: !llvm.ptr) {
    llvm.intr.experimental.noalias.scope.decl #alias_scope
    llvm.br ^bb1
  ^bb1:  // 2 preds: ^bb0, ^bb1
    %0 = llvm.load %arg0 {access_groups = [#access_group], alias_scopes = [#alias_scope], tbaa = [#tbaa_tag]} : !llvm.ptr -> i32
    llvm.br ^bb1 {loop_annotation = #loop_annotation1}
  }
}
