// Every encoding of an attribute or a type, and every part of an op. `make` turns this into bytecode.
#file = #llvm.di_file<"a.c" in "/src">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, producer = "cc", isOptimized = true, emissionKind = Full, nameTableKind = None>
#int = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32, encoding = DW_ATE_signed>
#pointer = #llvm.di_derived_type<tag = DW_TAG_pointer_type, baseType = #int, sizeInBits = 64, dwarfAddressSpace = 0>
#array = #llvm.di_composite_type<tag = DW_TAG_array_type, baseType = #int, flags = Vector, sizeInBits = 128, elements = #llvm.di_subrange<count = 4 : i64>>
#signature = #llvm.di_subroutine_type<callingConvention = DW_CC_normal, types = #int, #pointer, #array>
#space = #llvm.di_namespace<name = "n", exportSymbols = true>
#import = #llvm.di_imported_entity<tag = DW_TAG_imported_module, scope = #file, entity = #space, line = 1>
#function = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, scope = #file, name = "count", file = #file, line = 2, scopeLine = 3, subprogramFlags = "Definition|Optimized", type = #signature, retainedNodes = #import>
#block = #llvm.di_lexical_block<scope = #function, file = #file, line = 4, column = 5>
#part = #llvm.di_lexical_block_file<scope = #block, discriminator = 6>
#local = #llvm.di_local_variable<scope = #part, name = "i", file = #file, line = 7, arg = 1, type = #int>
#pair = #llvm.di_derived_type<tag = DW_TAG_typedef, name = "pair", baseType = #llvm.di_composite_type<tag = DW_TAG_structure_type, sizeInBits = 64>>
#whole = #llvm.di_local_variable<scope = #function, name = "p", type = #pair>
#other = #llvm.di_local_variable<scope = #function, name = "q", type = #pair>
#half = #llvm.di_local_variable<scope = #function, name = "h", type = #int>
#label = #llvm.di_label<scope = #function, name = "again", line = 8>
#global = #llvm.di_global_variable<scope = #unit, name = "g", file = #file, line = 9, type = #int, isDefined = true>
#loop = #llvm.loop_annotation<unroll = <disable = true>, mustProgress = true>
module attributes {
  x.numbers = [true, -3 : i7, 200 : ui8, -1 : i32, 5 : index, -2 : i128, 0 : si100, 1.5 : f16, 2.5 : bf16, -0.0 : f32, 1.0 : f64, 1.0 : f80, 1.0 : f128, 1.0 : f8E5M2],
  x.others = [unit, "a\00b", "t" : i32, @a, @a::@b::@c, {k = 1, j = []}, affine_map<(d0) -> (d0 + 1)>, affine_set<(d0) : (d0 >= 0)>, #x.y<"z"> : i8, distinct[2]<7>],
  x.elements = [array<i1: true, false>, array<i16>, array<f32: 1.0>, dense<[true, false, true]> : vector<3xi1>, dense<true> : vector<20xi1>, dense<[[1, 2], [3, 4]]> : tensor<2x2xi16>, dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>, dense<> : tensor<0xi8>, dense<["a", "b"]> : tensor<2x!x.s>, dense<"a"> : tensor<2x!x.s>, sparse<[[0, 1]], [5]> : tensor<2x2xi8>, dense_resource<weights> : tensor<2xi32>, dense_resource<absent> : tensor<1xi8>],
  x.types = [none, tuple<i1, si2>, (i8) -> (f32, f64), vector<2x[4]xf32>, vector<f32>, tensor<?x3xf32, "e">, tensor<*xi8>, memref<4x?xf32>, memref<4xf32, strided<[2], offset: ?>, 3>, memref<*xf32>, memref<*xf32, 1>],
  x.locations = [loc(unknown), loc("f":1:2), loc("f":1:2 to :5), loc("f":1:2 to 3:4), loc("n"("f":1:2)), loc(callsite("a" at "b")), loc(fused["a", "b"])]
} {
  llvm.mlir.global external @g(1 : i32) {dbg_exprs = [#llvm.di_global_variable_expression<var = #global, expr = <[DW_OP_plus_uconst(4), DW_OP_deref]>>]} : i32
  llvm.func @use(i32)
  llvm.func @count(%n: i32 loc(unknown)) -> i32 {
    %one = llvm.mlir.constant(1 : i32) : i32
    %slot = llvm.alloca %one x !llvm.struct<(i32, i32)> : (i32) -> !llvm.ptr loc("a.c":3:7)
    llvm.intr.dbg.declare #whole = %slot : !llvm.ptr
    llvm.intr.dbg.declare #other = %slot : !llvm.ptr
    llvm.intr.dbg.declare #half = %slot : !llvm.ptr
    %field = llvm.getelementptr %slot[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, i32)>
    llvm.store %n, %field : i32, !llvm.ptr
    llvm.br ^head
  ^body:
    %next = llvm.sub %i, %one : i32
    llvm.store %next, %field : i32, !llvm.ptr
    llvm.call @use(%next) : (i32) -> ()
    llvm.switch %next : i32, ^head [3: ^exit(%one : i32), 4: ^head]
  ^head:
    %i = llvm.load %field : !llvm.ptr -> i32
    llvm.intr.dbg.label #label
    llvm.intr.dbg.value #local = %i : i32
    %more = llvm.icmp "sgt" %i, %one : i32
    llvm.cond_br %more, ^body, ^exit(%i : i32) {loop_annotation = #loop}
  ^exit(%result: i32):
    llvm.return %result : i32
  } loc(fused<#function>["a.c":2:1])
  func.func @nested(%n: index, %x: f32) -> f32 {
    %c1 = arith.constant 1 : index
    %buffer = memref.alloc(%n) : memref<?xf32>
    %sum = scf.for %i = %c1 to %n step %c1 iter_args(%so_far = %x) -> f32 {
      %item = memref.load %buffer[%i] : memref<?xf32>
      %both = arith.addf %item, %so_far fastmath<fast> : f32
      scf.yield %both : f32
    }
    %two:2 = "x.op"(%sum) ({}, {
      "x.inner"(%x, %x) {a} : (f32, f32) -> ()
    }) : (f32) -> (f32, f32)
    %all = arith.addf %two#1, %two#1 : f32
    return %all : f32
  }
  module @inner {
    func.func private @declared()
  }
}
{-#
  dialect_resources: { builtin: { weights: "0x100000000100000002000000" } },
  external_resources: { tool: { flag: true, note: "text", data: "0x02000000ABCD" } }
#-}
