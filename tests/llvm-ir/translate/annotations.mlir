// RUN: compile %s --emit llvm-ir
// What informs optimizers reaches LLVM IR. tests/peers/translate compares it with mlir-translate's.
#root = #llvm.tbaa_root<id = "root">
#int = #llvm.tbaa_type_desc<id = "int", members = {<#root, 0>}>
#pair = #llvm.tbaa_type_desc<id = "pair", members = {<#int, 0>, <#int, 4>}>
#tag = #llvm.tbaa_tag<base_type = #pair, access_type = #int, offset = 4, constant = true>
#domain = #llvm.alias_scope_domain<id = distinct[0]<>, description = "domain">
#first = #llvm.alias_scope<id = distinct[1]<>, domain = #domain, description = "first">
#second = #llvm.alias_scope<id = "second", domain = #domain>
#group = #llvm.access_group<id = distinct[2]<>>
#group2 = #llvm.access_group<id = distinct[3]<>>
#after = #llvm.loop_annotation<disableNonforced = true>
#loop = #llvm.loop_annotation<disableNonforced = true, mustProgress = true, isVectorized = true,
  vectorize = <disable = false, predicateEnable = true, scalableEnable = false, width = 4 : i32, followupVectorized = #after, followupEpilogue = #after, followupAll = #after>,
  interleave = <count = 2 : i32>,
  unroll = <disable = true, count = 8 : i32, runtimeDisable = true, full = false, followupUnrolled = #after, followupRemainder = #after, followupAll = #after>,
  unrollAndJam = <disable = false, count = 2 : i32, followupOuter = #after, followupInner = #after, followupRemainderOuter = #after, followupRemainderInner = #after, followupAll = #after>,
  licm = <disable = true, versioningDisable = true>,
  distribute = <disable = true, followupCoincident = #after, followupSequential = #after, followupFallback = #after, followupAll = #after>,
  pipeline = <disable = true, initiationinterval = 3 : i32>, peeled = <count = 1 : i32>, unswitch = <partialDisable = true>,
  parallelAccesses = #group, #group2>

module attributes {llvm.ident = "toy 1.0", llvm.commandline = "toy a.toy", llvm.dependent_libraries = #llvm.dependent_libraries<"m", "z">} {
  llvm.linker_options ["-lm", "-lz"]
  llvm.module_flags [
    #llvm.mlir.module_flag<min, "cf-protection-branch", 1 : i32>,
    #llvm.mlir.module_flag<error, "abi", "plain">,
    #llvm.mlir.module_flag<append, "CG Profile", [#llvm.cgprofile_entry<from = @accesses, to = @branches, count = 7>, #llvm.cgprofile_entry<from = @accesses, count = 1>]>,
    #llvm.mlir.module_flag<error, "ProfileSummary", #llvm.profile_summary<format = InstrProf, total_count = 9, max_count = 8, max_internal_count = 7, max_function_count = 6, num_counts = 5, num_functions = 4, is_partial_profile = 0, partial_profile_ratio = 0.5 : f64, detailed_summary = <cut_off = 1000, min_count = 3, num_counts = 2>>>]

  llvm.func @accesses(%p: !llvm.ptr, %q: !llvm.ptr) -> !llvm.ptr attributes {function_entry_count = 42 : i64} {
    llvm.intr.experimental.noalias.scope.decl #first
    %0 = llvm.load %p {tbaa = [#tag], alias_scopes = [#first], noalias_scopes = [#second], access_groups = [#group], nontemporal, alignment = 4} : !llvm.ptr -> i32
    llvm.store %0, %q invariant_group {access_groups = [#group, #group2], alignment = 4} : i32, !llvm.ptr
    llvm.fence release {llvm.mmra = [#llvm.mmra_tag<"a":"b">, #llvm.mmra_tag<"c":"d">]}
    %1 = llvm.load %q invariant dereferenceable<bytes = 8, mayBeNull = true> {alignment = 8} : !llvm.ptr -> !llvm.ptr
    llvm.return %1 : !llvm.ptr
  }

  llvm.func @again() -> i1
  llvm.func @branches(%x: i32) attributes {vec_type_hint = #llvm.vec_type_hint<hint = vector<4xi32>, is_signed = true>, work_group_size_hint = array<i32: 1, 2, 3>, reqd_work_group_size = array<i32: 4, 5, 6>, intel_reqd_sub_group_size = 8 : i32} {
    llvm.switch %x : i32, ^end [1: ^loop] {branch_weights = array<i32: 3, 5>}
  ^loop:
    %c = llvm.call @again() : () -> i1
    llvm.cond_br %c weights([90, 10]), ^loop, ^end {loop_annotation = #loop}
  ^end:
    llvm.return
  }
}
