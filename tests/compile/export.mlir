// RUN: compile %s --emit llvm-ir
// What the llvm dialect says in another way than LLVM IR.
llvm.comdat @groups {
  llvm.comdat_selector @one any
}
llvm.mlir.global internal constant @text("a\"b\00") {alignment = 2}
llvm.mlir.global external @grid(dense<[[1.0, 2.0], [3.0, 0.5]]> : tensor<2x2xf32>) : !llvm.array<2 x array<2 x f32>>
llvm.mlir.global external thread_local @elsewhere() : i32
llvm.mlir.global linkonce_odr @node() comdat(@groups::@one) : !llvm.struct<"node", (ptr, array<2 x i16>)> {
  %empty = llvm.mlir.zero : !llvm.struct<"node", (ptr, array<2 x i16>)>
  %text = llvm.mlir.addressof @text : !llvm.ptr
  %second = llvm.getelementptr %text[1] : (!llvm.ptr) -> !llvm.ptr, i8
  %seven = llvm.mlir.constant(7 : i16) : i16
  %half = llvm.insertvalue %second, %empty[0] : !llvm.struct<"node", (ptr, array<2 x i16>)>
  %whole = llvm.insertvalue %seven, %half[1, 1] : !llvm.struct<"node", (ptr, array<2 x i16>)>
  llvm.return %whole : !llvm.struct<"node", (ptr, array<2 x i16>)>
}
llvm.mlir.global_ctors ctors = [@start], priorities = [5 : i32], data = [#llvm.zero]
llvm.func @start() {
  llvm.return
}
llvm.func @log(!llvm.ptr, ...) -> i32

llvm.func fastcc @f(%flag: i1 {llvm.zeroext}, %p: !llvm.ptr {llvm.noalias, llvm.align = 8 : i64}, %mask: vector<2xi1>) -> i32
    attributes {no_inline, passthrough = ["cold", ["key", "value"]]} {
  %one = llvm.mlir.constant(1 : i32) : i32
  %lanes = llvm.intr.masked.load %p, %mask {alignment = 4 : i32} : (!llvm.ptr, vector<2xi1>) -> vector<2xi32>
  %sum = "llvm.intr.vector.reduce.add"(%lanes) : (vector<2xi32>) -> i32
  llvm.inline_asm has_side_effects "", "~{memory}" : () -> !llvm.void
  // A phi has one value for each predecessor.
  llvm.cond_br %flag, ^join(%one : i32), ^join(%sum : i32)
^join(%x: i32):
  %count = llvm.call @log(%p, %x) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
  llvm.return %count : i32
}
