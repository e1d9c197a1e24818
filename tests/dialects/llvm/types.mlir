// Types, as mlir-opt 22 prints them.
// ROUNDTRIP

module {
  llvm.func @scalars(i1, i129, f16, bf16, f80, f128, !llvm.ppc_fp128, !llvm.x86_amx, !llvm.token, !llvm.metadata, !llvm.label)
  llvm.func @pointers(!llvm.ptr, !llvm.ptr<3>, vector<4x!llvm.ptr<3>>, vector<[2]xf64>)
  llvm.func @arrays(!llvm.array<0 x i8>, !llvm.array<2 x array<18446744073709551615 x ptr<1>>>, !llvm.array<2 x vector<2x!llvm.ptr>>)
  llvm.func @structs(!llvm.struct<()>, !llvm.struct<packed (i8, struct<(f32, ptr)>)>, !llvm.struct<"a \22b\22", packed (i8)>, !llvm.struct<"file", opaque>)
  llvm.func @targets(!llvm.target<"spirv.Event">, !llvm.target<"spirv.Image", f32, !llvm.ptr, 1, 4294967295>)
  "x.functions"() {a = !llvm.func<void ()>, b = !llvm.func<i32 (...)>, c = !llvm.func<struct<(i8)> (ptr, i64, ...)>} : () -> ()
}

// -----

// A cycle is spelled from wherever it is entered.
module {
  "x.cycles"() {a = !llvm.struct<"a", (struct<"b", (array<1 x struct<"a">>)>)>, b = !llvm.struct<"b", (array<1 x struct<"a", (struct<"b">)>>)>} : () -> ()
}

// -----

// Only a type that LLVM has throughout loses its prefix.
module {
  "x.foreign"() {a = !llvm.struct<(!llvm.array<2 x index>, array<2 x i8>, !llvm.ppc_fp128)>} : () -> ()
}
