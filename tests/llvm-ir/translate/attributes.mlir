// RUN: compile %s --emit llvm-ir
// Attributes and constants reach LLVM IR. tests/peers/translate compares them with mlir-translate's.
module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "little", "dlti.mangling_mode" = "e", "dlti.stack_alignment" = 128 : i64, i64 = dense<64> : vector<2xi64>, i128 = dense<128> : vector<2xi64>, f80 = dense<128> : vector<2xi64>, !llvm.ptr<270> = dense<32> : vector<4xi64>, "dlti.legal_int_widths" = array<i32: 8, 16, 32, 64>>} {
  llvm.mlir.global @narrowed(-2 : i64) : i8
  llvm.mlir.global @rows(dense<[[1, 2], [3, -4]]> : tensor<2x2xi16>) : !llvm.array<2 x array<2 x i16>>
  llvm.mlir.global @splat(dense<1.5> : tensor<2x2xf32>) : !llvm.array<2 x vector<2xf32>>
  llvm.mlir.global @bits(dense<[true, false]> : tensor<2xi1>) : !llvm.array<2 x i1>
  llvm.mlir.global @complex(dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>) : !llvm.array<2 x struct<(f32, f32)>>
  llvm.mlir.global @sparse(sparse<[[1]], [7]> : tensor<3xi32>) : !llvm.array<3 x i32>
  llvm.mlir.global @resource(dense_resource<small> : tensor<2xi32>) : !llvm.array<2 x i32>
  llvm.mlir.global internal @unset() {target_specific_attrs = [["data-section", "d"]]} : i32
  llvm.mlir.alias hidden @second : i16 {
    %0 = llvm.mlir.addressof @rows : !llvm.ptr
    %two = llvm.mlir.constant(2 : i64) : i64
    %1 = llvm.getelementptr inbounds|nuw %0[%two] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    llvm.return %1 : !llvm.ptr
  }

  llvm.func @allocate(i64 {llvm.allocalign}, i64 {llvm.range = #llvm.constant_range<i64, -1, 10>}) -> (!llvm.ptr {llvm.noalias, llvm.dereferenceable_or_null = 8 : i64})
    attributes {memory_effects = #llvm.memory_effects<other = none, argMem = read, inaccessibleMem = readwrite, errnoMem = write, targetMem0 = none, targetMem1 = none>, passthrough = [["allocsize", "8589934591"], ["allockind", "9"], ["alloc-family", "mine"], "sanitize_type"]}
  llvm.func preserve_mostcc @take(!llvm.ptr {llvm.byval = !llvm.struct<"pair", (i8, i8)>, llvm.align = 2 : i64}, !llvm.ptr {llvm.nocapture, llvm.readonly})

  llvm.func @all(%p: !llvm.ptr, %n: i64) -> i32 attributes {frame_pointer = #llvm.framePointerKind<"non-leaf">, uwtable_kind = #llvm.uwtableKind<sync>, target_cpu = "x86-64", tune_cpu = "generic", target_features = #llvm.target_features<["+sse2"]>, no_inline, will_return, no_infs_fp_math = true, denormal_fp_math = "ieee,ieee", vscale_range = #llvm.vscale_range<minRange = 1 : i32, maxRange = 2 : i32>, garbageCollector = "shadow-stack", alignment = 32 : i64, section = "code"} {
    %0 = llvm.call tail @allocate(%n, %n) {memory_effects = #llvm.memory_effects<other = read, argMem = read, inaccessibleMem = readwrite, errnoMem = read, targetMem0 = read, targetMem1 = read>, no_unwind, convergent} : (i64, i64) -> (!llvm.ptr {llvm.nonnull})
    llvm.call preserve_mostcc @take(%p, %0) : (!llvm.ptr {llvm.byval = !llvm.struct<"pair", (i8, i8)>}, !llvm.ptr) -> ()
    %id = llvm.mlir.constant(7 : i64) : i64
    %shadow = llvm.mlir.constant(0 : i32) : i32
    llvm.call_intrinsic "llvm.experimental.stackmap"(%id, %shadow, %n) : (i64, i32, i64) -> ()
    %1 = llvm.inline_asm has_side_effects asm_dialect = intel operand_attrs = [{elementtype = i32}] "mov $0, $1", "=r,*m" %p : (!llvm.ptr) -> i32
    llvm.return %1 : i32
  }
}
{-#
  dialect_resources: { builtin: { small: "0x0400000001000000FFFFFFFF" } }
#-}
