// Instructions, as mlir-opt 22 prints them.
// ROUNDTRIP

module {
  llvm.func @arithmetic(%arg0: i32, %arg1: f32, %arg2: vector<4xi32>, %arg3: !llvm.ptr) {
    %0 = llvm.add %arg0, %arg0 overflow<nsw, nuw> : i32
    %1 = llvm.shl %arg2, %arg2 overflow<nuw> : vector<4xi32>
    %2 = llvm.sdiv exact %arg0, %arg0 : i32
    %3 = llvm.or disjoint %arg0, %arg0 : i32
    %4 = llvm.fmul %arg1, %arg1 {fastmathFlags = #llvm.fastmath<nnan, contract>} : f32
    %5 = llvm.fneg %arg1 {fastmathFlags = #llvm.fastmath<fast>} : f32
    %6 = llvm.icmp "ule" %arg3, %arg3 : !llvm.ptr
    %7 = llvm.icmp "slt" %arg2, %arg2 : vector<4xi32>
    %8 = llvm.fcmp "_true" %arg1, %arg1 : f32
    %9 = llvm.select %7, %arg2, %1 : vector<4xi1>, vector<4xi32>
    %10 = llvm.trunc %arg0 overflow<nsw> : i32 to i8
    %11 = llvm.zext nneg %arg2 : vector<4xi32> to vector<4xi64>
    %12 = llvm.sext %arg0 : i32 to i33
    %13 = llvm.inttoptr %arg0 dereferenceable<bytes = 8, mayBeNull = true> : i32 to !llvm.ptr
    %14 = llvm.addrspacecast %arg3 : !llvm.ptr to !llvm.ptr<1>
    %15 = llvm.bitcast %arg2 : vector<4xi32> to i128
    %16 = llvm.freeze %arg0 : i32
    llvm.return
  }
}

// -----

module {
  llvm.func @aggregates(%arg0: !llvm.struct<(i8, array<2 x f32>)>, %arg1: vector<4xf32>, %arg2: i64) {
    %0 = llvm.extractvalue %arg0[1, 0] : !llvm.struct<(i8, array<2 x f32>)> 
    %1 = llvm.insertvalue %0, %arg0[1, 1] : !llvm.struct<(i8, array<2 x f32>)> 
    %2 = llvm.extractelement %arg1[%arg2 : i64] : vector<4xf32>
    %3 = llvm.insertelement %2, %arg1[%arg2 : i64] : vector<4xf32>
    %4 = llvm.shufflevector %arg1, %3 [7, -1] : vector<4xf32> 
    llvm.return
  }
}

// -----

module {
  llvm.func @memory(%arg0: !llvm.ptr, %arg1: i64, %arg2: f32) {
    %0 = llvm.alloca %arg1 x !llvm.struct<(i8, array<2 x f32>)> {alignment = 16 : i64} : (i64) -> !llvm.ptr
    %1 = llvm.alloca inalloca %arg1 x i8 : (i64) -> !llvm.ptr<5>
    %2 = llvm.getelementptr inbounds|nuw %0[-1, 1, %arg1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i8, array<2 x f32>)>
    %3 = llvm.getelementptr nusw %arg0[%arg1] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %4 = llvm.load volatile %arg0 atomic syncscope("agent") acquire invariant invariant_group {alignment = 8 : i64, nontemporal} : !llvm.ptr -> i64
    %5 = llvm.load %arg0 dereferenceable<bytes = 4> : !llvm.ptr -> !llvm.ptr
    llvm.store volatile %arg1, %1 atomic release {alignment = 8 : i64} : i64, !llvm.ptr<5>
    %6 = llvm.atomicrmw volatile fmax %arg0, %arg2 syncscope("agent") monotonic : !llvm.ptr, f32
    %7 = llvm.cmpxchg weak %arg0, %arg1, %4 acq_rel monotonic : !llvm.ptr, i64
    llvm.fence syncscope("agent") seq_cst
    %8 = llvm.va_arg %arg0 : (!llvm.ptr) -> f64
    llvm.return
  }
}

// -----

module {
  llvm.func @constants() {
    %0 = llvm.mlir.constant(3 : index) : i64
    %1 = llvm.mlir.constant(1.500000e+00 : f8E5M2) : i8
    %2 = llvm.mlir.constant("ab\00") : !llvm.array<3 x i8>
    %3 = llvm.mlir.constant(dense<[[1, 2], [3, 4]]> : vector<2x2xi8>) : !llvm.array<2 x vector<2xi8>>
    %4 = llvm.mlir.constant(dense<1.000000e+00> : vector<[4]xf32>) : vector<[4]xf32>
    %5 = llvm.mlir.constant([1 : i8, 2.000000e+00 : f32]) : !llvm.struct<(i8, f32)>
    %6 = llvm.mlir.constant([[1 : i8], #llvm.zero]) : !llvm.array<2 x struct<(i8)>>
    %7 = llvm.mlir.undef : i8
    %8 = llvm.mlir.poison : i8
    %9 = llvm.mlir.zero : !llvm.target<"spirv.Event">
    %10 = llvm.mlir.none : !llvm.token
    %11 = llvm.dso_local_equivalent @constants : !llvm.ptr
    llvm.return
  }
}

// -----

module {
  llvm.func @branches(%arg0: i1, %arg1: i8, %arg2: i128) {
    llvm.cond_br %arg0 weights([1, 9]), ^bb1(%arg1 : i8), ^bb2
  ^bb1(%0: i8):  // 3 preds: ^bb0, ^bb1, ^bb4
    llvm.switch %0 : i8, ^bb2 [
      -128: ^bb1(%0 : i8),
      127: ^bb2
    ] {branch_weights = array<i32: 1, 2, 3>}
  ^bb2:  // 4 preds: ^bb0, ^bb1, ^bb1, ^bb2
    llvm.switch %arg2 : i128, ^bb3 [
      -1: ^bb3,
      5: ^bb2
    ]
  ^bb3:  // 2 preds: ^bb2, ^bb2
    llvm.switch %arg0 : i1, ^bb4 [
    ]
  ^bb4:  // pred: ^bb3
    llvm.blocktag <id = 1>
    %1 = llvm.blockaddress <function = @branches, tag = <id = 1>> : !llvm.ptr
    llvm.indirectbr %1 : !llvm.ptr, [
    ^bb1(%arg1 : i8),
    ^bb5
    ]
  ^bb5:  // pred: ^bb4
    llvm.indirectbr %1 : !llvm.ptr, []
  ^bb6:  // no predecessors
    llvm.unreachable
  }
}

// -----

module {
  llvm.func @printf(!llvm.ptr, ...) -> i32
  llvm.func @calls(%arg0: !llvm.ptr, %arg1: i32, %arg2: i1, %arg3: !llvm.array<1 x ptr>) attributes {personality = @printf} {
    %0 = llvm.call fastcc tail @printf(%arg0, %arg1) vararg(!llvm.func<i32 (ptr, ...)>) {no_unwind} : (!llvm.ptr {llvm.noundef}, i32) -> (i32 {llvm.noundef})
    llvm.call %arg0(%arg1) ["deopt"(%arg1, %arg0 : i32, !llvm.ptr), "cold"()] : !llvm.ptr, (i32) -> ()
    %1 = llvm.call_intrinsic "llvm.abs.i32"(%arg1, %arg2) ["tag"()] : (i32, i1 {llvm.noundef}) -> i32
    llvm.intr.assume %arg2 ["align"(%arg0, %arg1 : !llvm.ptr, i32)] : i1
    %2 = llvm.inline_asm has_side_effects tail_call_kind = <tail> asm_dialect = intel "bswap $0", "=r,r" %arg1 : (i32) -> i32
    %3 = llvm.mlir.zero : !llvm.ptr
    %4 = llvm.invoke coldcc %arg0(%arg1) to ^bb1 unwind ^bb2(%arg1 : i32) vararg(!llvm.func<i32 (...)>) ["deopt"(%arg1 : i32)] : !llvm.ptr, (i32) -> i32
  ^bb1:  // pred: ^bb0
    llvm.return
  ^bb2(%5: i32):  // pred: ^bb0
    %6 = llvm.landingpad cleanup (catch %3 : !llvm.ptr) (filter %arg3 : !llvm.array<1 x ptr>) : !llvm.struct<(ptr, i32)>
    llvm.resume %6 : !llvm.struct<(ptr, i32)>
  }
}
