// Functions, globals and the attributes of a module, as mlir-opt 22 prints them.
// ROUNDTRIP

module {
  llvm.comdat @groups {
    llvm.comdat_selector @first any
    llvm.comdat_selector @second largest
  }
  llvm.mlir.global external @declared() {addr_space = 0 : i32} : i32
  llvm.mlir.global private unnamed_addr constant @text("a\0A\00") {addr_space = 0 : i32, dso_local}
  llvm.mlir.global common @zeros(dense<0> : tensor<4xi8>) {addr_space = 0 : i32, alignment = 4 : i64} : !llvm.array<4 x i8>
  llvm.mlir.global weak hidden thread_local local_unnamed_addr @local(1 : i32) comdat(@groups::@first) {addr_space = 1 : i32, section = ".tdata"} : i32
  llvm.mlir.global internal @computed() {addr_space = 0 : i32} : !llvm.ptr<1> {
    %0 = llvm.mlir.addressof @local : !llvm.ptr<1>
    llvm.return %0 : !llvm.ptr<1>
  }
  llvm.mlir.alias weak_odr protected thread_local @other {dso_local} : i32 {
    %0 = llvm.mlir.addressof @declared : !llvm.ptr
    llvm.return %0 : !llvm.ptr
  }
  llvm.mlir.ifunc weak hidden unnamed_addr @chosen : !llvm.func<void ()>, !llvm.ptr @choose {dso_local}
  llvm.func linkonce_odr hidden unnamed_addr fastcc @choose(%arg0: i32 {llvm.noundef, llvm.range = #llvm.constant_range<i32, -1, 9>}, ...) -> (!llvm.ptr {llvm.nonnull}) vscale_range(1, 16) comdat(@groups::@second) attributes {frame_pointer = #llvm.framePointerKind<"non-leaf">, memory_effects = #llvm.memory_effects<other = none, argMem = read, inaccessibleMem = write, errnoMem = readwrite, targetMem0 = none, targetMem1 = none>, no_inline, optimize_none, target_features = #llvm.target_features<["+sve", "-neon"]>, uwtable_kind = #llvm.uwtableKind<async>} {
    %0 = llvm.mlir.addressof @chosen : !llvm.ptr
    llvm.return %0 : !llvm.ptr
  }
  llvm.func extern_weak @absent(!llvm.ptr {llvm.sret = i64})
  llvm.mlir.global_ctors ctors = [@choose], priorities = [1 : i32], data = [#llvm.zero]
  llvm.mlir.global_dtors dtors = [@choose], priorities = [2 : i32], data = [@declared]
  llvm.linker_options ["-lm"]
  llvm.module_flags [#llvm.mlir.module_flag<max, "uwtable", 2 : i32>, #llvm.mlir.module_flag<append, "CG Profile", [#llvm.cgprofile_entry<from = @choose, count = 3>]>, #llvm.mlir.module_flag<error, "ProfileSummary", #llvm.profile_summary<format = InstrProf, total_count = 1, max_count = 2, max_internal_count = 3, max_function_count = 4, num_counts = 5, num_functions = 6, is_partial_profile = 0, partial_profile_ratio = 5.000000e-01 : f64, detailed_summary = <cut_off = 1, min_count = 2, num_counts = 3>, <cut_off = 4, min_count = 5, num_counts = 6>>>]
}

// -----

module attributes {dlti.dl_spec = #dlti.dl_spec<!llvm.ptr<1> = dense<[32, 32, 64, 16]> : vector<4xi64>, i64 = dense<64> : vector<2xi64>, index = 32 : i64, "dlti.endianness" = "big", "dlti.legal_int_widths" = array<i32: 32, 64>, "dlti.function_pointer_alignment" = #dlti.function_pointer_alignment<32, function_dependent = true>>, dlti.map = #dlti.map<"inner" = #dlti.map<i8 = 1 : i64>>, dlti.target_system_spec = #dlti.target_system_spec<"CPU" = #dlti.target_device_spec<"cache" = 4096 : i32>>, llvm.data_layout = "E-p1:32:32:64:16-i64:64", llvm.dependent_libraries = #llvm.dependent_libraries<"m", "c">, llvm.target = #llvm.target<triple = "aarch64", chip = "generic", features = <["+sme"]>>} {
}
