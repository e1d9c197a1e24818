// One use of each intrinsic, as mlir-opt 22 prints it. Types are any that the peer admits.
// ROUNDTRIP

module {
  llvm.func @intrinsics(%arg0: vector<4xf32>, %arg1: f32, %arg2: vector<8xi32>, %arg3: i32, %arg4: !llvm.ptr, %arg5: i1, %arg6: i64, %arg7: vector<4x!llvm.ptr>, %arg8: i8, %arg9: vector<4xi32>, %arg10: !llvm.token, %arg11: vector<4xi1>) {
    %0 = "llvm.intr.abs"(%arg2) <{is_int_min_poison = true}> : (vector<8xi32>) -> vector<8xi32>
    %1 = llvm.intr.acos(%arg0) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (vector<4xf32>) -> vector<4xf32>
    %2 = "llvm.intr.annotation"(%arg3, %arg4, %arg4, %arg3) : (i32, !llvm.ptr, !llvm.ptr, i32) -> i32
    %3 = llvm.intr.asin(%arg1) : (f32) -> f32
    llvm.intr.assume %arg5 : i1
    %4 = llvm.intr.atan(%arg1) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (f32) -> f32
    %5 = llvm.intr.atan2(%arg1, %arg1) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (f32, f32) -> f32
    %6 = llvm.intr.bitreverse(%arg3) : (i32) -> i32
    %7 = llvm.intr.bswap(%arg6) : (i64) -> i64
    %8 = llvm.intr.ceil(%arg0) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (vector<4xf32>) -> vector<4xf32>
    %9 = llvm.intr.copysign(%arg1, %arg1) : (f32, f32) -> f32
    %10 = llvm.intr.coro.align : i32
    %11 = llvm.intr.coro.begin %arg10, %arg4 : (!llvm.token, !llvm.ptr) -> !llvm.ptr
    %12 = llvm.intr.coro.end %arg4, %arg5, %arg10 : (!llvm.ptr, i1, !llvm.token) -> !llvm.ptr
    %13 = llvm.intr.coro.free %arg10, %arg4 : (!llvm.token, !llvm.ptr) -> !llvm.ptr
    %14 = llvm.intr.coro.id %arg3, %arg4, %arg4, %arg4 : (i32, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
    %15 = llvm.intr.coro.promise %arg4, %arg3, %arg5 : (!llvm.ptr, i32, i1) -> !llvm.ptr
    llvm.intr.coro.resume %arg4 : !llvm.ptr
    %16 = llvm.intr.coro.save %arg4 : (!llvm.ptr) -> !llvm.ptr
    %17 = llvm.intr.coro.size : i32
    %18 = llvm.intr.coro.suspend %arg10, %arg5 : i1
    %19 = llvm.intr.cos(%arg1) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (f32) -> f32
    %20 = llvm.intr.cosh(%arg0) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (vector<4xf32>) -> vector<4xf32>
    %21 = "llvm.intr.ctlz"(%arg3) <{is_zero_poison = true}> : (i32) -> i32
    %22 = llvm.intr.ctpop(%arg6) : (i64) -> i64
    %23 = "llvm.intr.cttz"(%arg2) <{is_zero_poison = true}> : (vector<8xi32>) -> vector<8xi32>
    llvm.intr.debugtrap
    %24 = llvm.intr.eh.typeid.for %arg4 : (!llvm.ptr) -> !llvm.ptr
    %25 = llvm.intr.exp(%arg1) : (f32) -> f32
    %26 = llvm.intr.exp10(%arg1) : (f32) -> f32
    %27 = llvm.intr.exp2(%arg0) : (vector<4xf32>) -> vector<4xf32>
    %28 = llvm.intr.expect %arg6, %arg6 : i64
    %29 = llvm.intr.expect.with.probability %arg3, %arg3, 2.500000e-01 : i32
    %30 = llvm.intr.experimental.constrained.fpext %arg7 maytrap : vector<4x!llvm.ptr> to vector<4x!llvm.ptr>
    %31 = llvm.intr.experimental.constrained.fptrunc %arg8 dynamic maytrap : i8 to i8
    %32 = llvm.intr.experimental.constrained.sitofp %arg9 dynamic maytrap : vector<4xi32> to vector<4xi32>
    %33 = llvm.intr.experimental.constrained.uitofp %arg1 dynamic maytrap : f32 to f32
    %34 = "llvm.intr.experimental.vp.strided.load"(%arg4, %arg3, %arg11, %arg3) : (!llvm.ptr, i32, vector<4xi1>, i32) -> i32
    "llvm.intr.experimental.vp.strided.store"(%arg0, %arg4, %arg3, %arg11, %arg3) : (vector<4xf32>, !llvm.ptr, i32, vector<4xi1>, i32) -> ()
    %35 = llvm.intr.fabs(%arg1) : (f32) -> f32
    %36 = llvm.intr.floor(%arg0) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (vector<4xf32>) -> vector<4xf32>
    %37 = llvm.intr.fma(%arg0, %arg0, %arg0) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (vector<4xf32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    %38 = llvm.intr.fmuladd(%arg1, %arg1, %arg1) : (f32, f32, f32) -> f32
    %39 = llvm.intr.frexp(%arg1) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (f32) -> f32
    %40 = llvm.intr.fshl(%arg2, %arg2, %arg2) : (vector<8xi32>, vector<8xi32>, vector<8xi32>) -> vector<8xi32>
    %41 = llvm.intr.fshr(%arg2, %arg2, %arg2) : (vector<8xi32>, vector<8xi32>, vector<8xi32>) -> vector<8xi32>
    %42 = llvm.intr.get.active.lane.mask %arg3, %arg3 : i32, i32 to i32
    llvm.intr.invariant.end %arg4, 4, %arg4 : !llvm.ptr
    %43 = llvm.intr.invariant.start 4, %arg4 : !llvm.ptr
    %44 = "llvm.intr.is.constant"(%arg5) : (i1) -> i1
    %45 = "llvm.intr.is.fpclass"(%arg1) <{bit = 4 : i32}> : (f32) -> f32
    %46 = llvm.intr.launder.invariant.group %arg4 : !llvm.ptr
    %47 = llvm.intr.ldexp(%arg1, %arg6) : (f32, i64) -> f32
    llvm.intr.lifetime.end %arg4 : !llvm.ptr
    llvm.intr.lifetime.start %arg4 : !llvm.ptr
    %48 = llvm.intr.llrint(%arg1) : (f32) -> f32
    %49 = llvm.intr.llround(%arg1) : (f32) -> f32
    %50 = llvm.intr.log(%arg1) : (f32) -> f32
    %51 = llvm.intr.log10(%arg1) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (f32) -> f32
    %52 = llvm.intr.log2(%arg1) : (f32) -> f32
    %53 = llvm.intr.lrint(%arg0) : (vector<4xf32>) -> vector<4xf32>
    %54 = llvm.intr.lround(%arg0) : (vector<4xf32>) -> vector<4xf32>
    "llvm.intr.masked.compressstore"(%arg11, %arg4, %arg11) : (vector<4xi1>, !llvm.ptr, vector<4xi1>) -> ()
    %55 = "llvm.intr.masked.expandload"(%arg4, %arg11, %arg11) : (!llvm.ptr, vector<4xi1>, vector<4xi1>) -> vector<4xi1>
    %56 = llvm.intr.masked.gather %arg7, %arg11, %arg7 {alignment = 4 : i32} : (vector<4x!llvm.ptr>, vector<4xi1>, vector<4x!llvm.ptr>) -> vector<4x!llvm.ptr>
    %57 = llvm.intr.masked.load %arg4, %arg11, %arg11 {alignment = 4 : i32, nontemporal} : (!llvm.ptr, vector<4xi1>, vector<4xi1>) -> vector<4xi1>
    llvm.intr.masked.scatter %arg7, %arg7, %arg11 {alignment = 4 : i32} : vector<4x!llvm.ptr>, vector<4xi1> into vector<4x!llvm.ptr>
    llvm.intr.masked.store %arg11, %arg4, %arg11 {alignment = 4 : i32} : vector<4xi1>, vector<4xi1> into !llvm.ptr
    %58 = llvm.intr.matrix.column.major.load %arg4, <stride = %arg3> {columns = 4 : i32, isVolatile = true, rows = 4 : i32} : vector<4xf32> from !llvm.ptr stride i32
    llvm.intr.matrix.column.major.store %arg9, %arg4, <stride = %arg6> {columns = 4 : i32, isVolatile = true, rows = 4 : i32} : vector<4xi32> to !llvm.ptr stride i64
    %59 = llvm.intr.matrix.multiply %arg7, %arg7 {lhs_columns = 4 : i32, lhs_rows = 4 : i32, rhs_columns = 4 : i32} : (vector<4x!llvm.ptr>, vector<4x!llvm.ptr>) -> vector<4x!llvm.ptr>
    %60 = llvm.intr.matrix.transpose %arg0 {columns = 4 : i32, rows = 4 : i32} : vector<4xf32> into vector<4xf32>
    %61 = llvm.intr.maximum(%arg0, %arg0) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    %62 = llvm.intr.maxnum(%arg0, %arg0) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    "llvm.intr.memcpy"(%arg4, %arg4, %arg6) <{isVolatile = true}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
    "llvm.intr.memcpy.inline"(%arg4, %arg4) <{isVolatile = true, len = 4 : i16}> : (!llvm.ptr, !llvm.ptr) -> ()
    "llvm.intr.memmove"(%arg4, %arg4, %arg3) <{isVolatile = true}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
    "llvm.intr.memset"(%arg4, %arg8, %arg3) <{isVolatile = true}> : (!llvm.ptr, i8, i32) -> ()
    "llvm.intr.memset.inline"(%arg4, %arg8) <{isVolatile = true, len = 4 : i16}> : (!llvm.ptr, i8) -> ()
    %63 = llvm.intr.minimum(%arg1, %arg1) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (f32, f32) -> f32
    %64 = llvm.intr.minnum(%arg0, %arg0) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    %65 = llvm.intr.nearbyint(%arg0) : (vector<4xf32>) -> vector<4xf32>
    %66 = llvm.intr.pow(%arg0, %arg0) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    %67 = llvm.intr.powi(%arg0, %arg6) : (vector<4xf32>, i64) -> i64
    "llvm.intr.prefetch"(%arg4) <{cache = 4 : i32, hint = 4 : i32, rw = 4 : i32}> : (!llvm.ptr) -> ()
    %68 = "llvm.intr.ptr.annotation"(%arg4, %arg4, %arg4, %arg3, %arg4) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, i32, !llvm.ptr) -> !llvm.ptr
    %69 = llvm.intr.ptrmask %arg4, %arg3 : (!llvm.ptr, i32) -> !llvm.ptr
    %70 = llvm.intr.rint(%arg1) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (f32) -> f32
    %71 = llvm.intr.round(%arg0) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (vector<4xf32>) -> vector<4xf32>
    %72 = llvm.intr.roundeven(%arg1) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (f32) -> f32
    %73 = llvm.intr.sadd.sat(%arg2, %arg2) : (vector<8xi32>, vector<8xi32>) -> vector<8xi32>
    %74 = "llvm.intr.sadd.with.overflow"(%arg3, %arg3) : (i32, i32) -> i32
    %75 = llvm.intr.scmp(%arg6, %arg6) : (i64, i64) -> i64
    %76 = llvm.intr.sin(%arg1) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (f32) -> f32
    %77 = llvm.intr.sincos(%arg1) : (f32) -> !llvm.struct<(f32, f32)>
    %78 = llvm.intr.sinh(%arg0) : (vector<4xf32>) -> vector<4xf32>
    %79 = llvm.intr.smax(%arg3, %arg3) : (i32, i32) -> i32
    %80 = llvm.intr.smin(%arg3, %arg3) : (i32, i32) -> i32
    %81 = "llvm.intr.smul.with.overflow"(%arg9, %arg9) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
    %82 = llvm.intr.sqrt(%arg1) : (f32) -> f32
    %83 = llvm.intr.ssa.copy %arg6 : i64
    %84 = llvm.intr.sshl.sat(%arg6, %arg6) : (i64, i64) -> i64
    %85 = llvm.intr.ssub.sat(%arg9, %arg9) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
    %86 = "llvm.intr.ssub.with.overflow"(%arg6, %arg6) : (i64, i64) -> i64
    llvm.intr.stackrestore %arg4 : !llvm.ptr
    %87 = llvm.intr.stacksave : i32
    %88 = llvm.intr.stepvector : vector<4xi32>
    %89 = llvm.intr.strip.invariant.group %arg4 : !llvm.ptr
    %90 = llvm.intr.tan(%arg1) : (f32) -> f32
    %91 = llvm.intr.tanh(%arg0) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (vector<4xf32>) -> vector<4xf32>
    %92 = "llvm.intr.threadlocal.address"(%arg4) : (!llvm.ptr) -> !llvm.ptr
    llvm.intr.trap
    %93 = llvm.intr.trunc(%arg1) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (f32) -> f32
    %94 = llvm.intr.uadd.sat(%arg6, %arg6) : (i64, i64) -> i64
    %95 = "llvm.intr.uadd.with.overflow"(%arg9, %arg9) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
    llvm.intr.ubsantrap <{failureKind = 1 : i8}>
    %96 = llvm.intr.ucmp(%arg6, %arg6) : (i64, i64) -> i64
    %97 = llvm.intr.umax(%arg6, %arg6) : (i64, i64) -> i64
    %98 = llvm.intr.umin(%arg6, %arg6) : (i64, i64) -> i64
    %99 = "llvm.intr.umul.with.overflow"(%arg2, %arg2) : (vector<8xi32>, vector<8xi32>) -> vector<8xi32>
    %100 = llvm.intr.ushl.sat(%arg9, %arg9) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
    %101 = llvm.intr.usub.sat(%arg6, %arg6) : (i64, i64) -> i64
    %102 = "llvm.intr.usub.with.overflow"(%arg3, %arg3) : (i32, i32) -> i32
    llvm.intr.vacopy %arg4 to %arg4 : !llvm.ptr, !llvm.ptr
    llvm.intr.vaend %arg4 : !llvm.ptr
    "llvm.intr.var.annotation"(%arg4, %arg4, %arg4, %arg3, %arg4) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, i32, !llvm.ptr) -> ()
    llvm.intr.vastart %arg4 : !llvm.ptr
    %103 = "llvm.intr.vector.deinterleave2"(%arg2) : (vector<8xi32>) -> vector<8xi32>
    %104 = llvm.intr.vector.extract %arg11[4] : vector<4xi1> from vector<4xi1>
    %105 = llvm.intr.vector.insert %arg2, %arg2[4] : vector<8xi32> into vector<8xi32>
    %106 = "llvm.intr.vector.interleave2"(%arg9, %arg9) : (vector<4xi32>, vector<4xi32>) -> vector<8xi32>
    %107 = "llvm.intr.vector.reduce.add"(%arg9) : (vector<4xi32>) -> vector<4xi32>
    %108 = "llvm.intr.vector.reduce.and"(%arg2) : (vector<8xi32>) -> i32
    %109 = "llvm.intr.vector.reduce.fadd"(%arg1, %arg0) <{fastmathFlags = #llvm.fastmath<nsz, afn>}> : (f32, vector<4xf32>) -> f32
    %110 = llvm.intr.vector.reduce.fmax(%arg0) : (vector<4xf32>) -> vector<4xf32>
    %111 = llvm.intr.vector.reduce.fmaximum(%arg0) {fastmathFlags = #llvm.fastmath<nsz, afn>} : (vector<4xf32>) -> vector<4xf32>
    %112 = llvm.intr.vector.reduce.fmin(%arg0) : (vector<4xf32>) -> vector<4xf32>
    %113 = llvm.intr.vector.reduce.fminimum(%arg0) : (vector<4xf32>) -> vector<4xf32>
    %114 = "llvm.intr.vector.reduce.fmul"(%arg1, %arg0) <{fastmathFlags = #llvm.fastmath<nsz, afn>}> : (f32, vector<4xf32>) -> f32
    %115 = "llvm.intr.vector.reduce.mul"(%arg2) : (vector<8xi32>) -> i32
    %116 = "llvm.intr.vector.reduce.or"(%arg9) : (vector<4xi32>) -> vector<4xi32>
    %117 = "llvm.intr.vector.reduce.smax"(%arg9) : (vector<4xi32>) -> vector<4xi32>
    %118 = "llvm.intr.vector.reduce.smin"(%arg2) : (vector<8xi32>) -> vector<8xi32>
    %119 = "llvm.intr.vector.reduce.umax"(%arg9) : (vector<4xi32>) -> vector<4xi32>
    %120 = "llvm.intr.vector.reduce.umin"(%arg2) : (vector<8xi32>) -> vector<8xi32>
    %121 = "llvm.intr.vector.reduce.xor"(%arg2) : (vector<8xi32>) -> i32
    %122 = "llvm.intr.vp.add"(%arg2, %arg2, %arg11, %arg3) : (vector<8xi32>, vector<8xi32>, vector<4xi1>, i32) -> vector<4xi1>
    %123 = "llvm.intr.vp.and"(%arg2, %arg2, %arg11, %arg3) : (vector<8xi32>, vector<8xi32>, vector<4xi1>, i32) -> vector<4xi1>
    %124 = "llvm.intr.vp.ashr"(%arg2, %arg2, %arg11, %arg3) : (vector<8xi32>, vector<8xi32>, vector<4xi1>, i32) -> vector<8xi32>
    %125 = "llvm.intr.vp.fadd"(%arg0, %arg0, %arg11, %arg3) : (vector<4xf32>, vector<4xf32>, vector<4xi1>, i32) -> i32
    %126 = "llvm.intr.vp.fdiv"(%arg0, %arg0, %arg11, %arg3) : (vector<4xf32>, vector<4xf32>, vector<4xi1>, i32) -> vector<4xi1>
    %127 = "llvm.intr.vp.fma"(%arg0, %arg0, %arg0, %arg11, %arg3) : (vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    %128 = "llvm.intr.vp.fmul"(%arg0, %arg0, %arg11, %arg3) : (vector<4xf32>, vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    %129 = "llvm.intr.vp.fmuladd"(%arg0, %arg0, %arg0, %arg11, %arg3) : (vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    %130 = "llvm.intr.vp.fneg"(%arg0, %arg11, %arg3) : (vector<4xf32>, vector<4xi1>, i32) -> vector<4xi1>
    %131 = "llvm.intr.vp.fpext"(%arg0, %arg11, %arg3) : (vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    %132 = "llvm.intr.vp.fptosi"(%arg0, %arg11, %arg3) : (vector<4xf32>, vector<4xi1>, i32) -> i32
    %133 = "llvm.intr.vp.fptoui"(%arg0, %arg11, %arg3) : (vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    %134 = "llvm.intr.vp.fptrunc"(%arg0, %arg11, %arg3) : (vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    %135 = "llvm.intr.vp.frem"(%arg0, %arg0, %arg11, %arg3) : (vector<4xf32>, vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    %136 = "llvm.intr.vp.fsub"(%arg0, %arg0, %arg11, %arg3) : (vector<4xf32>, vector<4xf32>, vector<4xi1>, i32) -> vector<4xi1>
    %137 = "llvm.intr.vp.inttoptr"(%arg2, %arg11, %arg3) : (vector<8xi32>, vector<4xi1>, i32) -> vector<8xi32>
    %138 = "llvm.intr.vp.load"(%arg4, %arg11, %arg3) : (!llvm.ptr, vector<4xi1>, i32) -> i32
    %139 = "llvm.intr.vp.lshr"(%arg2, %arg2, %arg11, %arg3) : (vector<8xi32>, vector<8xi32>, vector<4xi1>, i32) -> vector<8xi32>
    %140 = "llvm.intr.vp.merge"(%arg11, %arg11, %arg11, %arg3) : (vector<4xi1>, vector<4xi1>, vector<4xi1>, i32) -> vector<4xi1>
    %141 = "llvm.intr.vp.mul"(%arg2, %arg2, %arg11, %arg3) : (vector<8xi32>, vector<8xi32>, vector<4xi1>, i32) -> vector<8xi32>
    %142 = "llvm.intr.vp.or"(%arg9, %arg9, %arg11, %arg3) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    %143 = "llvm.intr.vp.ptrtoint"(%arg7, %arg11, %arg3) : (vector<4x!llvm.ptr>, vector<4xi1>, i32) -> vector<4x!llvm.ptr>
    %144 = "llvm.intr.vp.reduce.add"(%arg3, %arg2, %arg11, %arg3) : (i32, vector<8xi32>, vector<4xi1>, i32) -> vector<8xi32>
    %145 = "llvm.intr.vp.reduce.and"(%arg3, %arg9, %arg11, %arg3) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
    %146 = "llvm.intr.vp.reduce.fadd"(%arg1, %arg0, %arg11, %arg3) : (f32, vector<4xf32>, vector<4xi1>, i32) -> f32
    %147 = "llvm.intr.vp.reduce.fmax"(%arg1, %arg0, %arg11, %arg3) : (f32, vector<4xf32>, vector<4xi1>, i32) -> i32
    %148 = "llvm.intr.vp.reduce.fmin"(%arg1, %arg0, %arg11, %arg3) : (f32, vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    %149 = "llvm.intr.vp.reduce.fmul"(%arg1, %arg0, %arg11, %arg3) : (f32, vector<4xf32>, vector<4xi1>, i32) -> f32
    %150 = "llvm.intr.vp.reduce.mul"(%arg3, %arg2, %arg11, %arg3) : (i32, vector<8xi32>, vector<4xi1>, i32) -> i32
    %151 = "llvm.intr.vp.reduce.or"(%arg3, %arg9, %arg11, %arg3) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
    %152 = "llvm.intr.vp.reduce.smax"(%arg3, %arg11, %arg11, %arg3) : (i32, vector<4xi1>, vector<4xi1>, i32) -> vector<4xi1>
    %153 = "llvm.intr.vp.reduce.smin"(%arg3, %arg9, %arg11, %arg3) : (i32, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi1>
    %154 = "llvm.intr.vp.reduce.umax"(%arg3, %arg9, %arg11, %arg3) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
    %155 = "llvm.intr.vp.reduce.umin"(%arg3, %arg2, %arg11, %arg3) : (i32, vector<8xi32>, vector<4xi1>, i32) -> i32
    %156 = "llvm.intr.vp.reduce.xor"(%arg3, %arg2, %arg11, %arg3) : (i32, vector<8xi32>, vector<4xi1>, i32) -> vector<8xi32>
    %157 = "llvm.intr.vp.sdiv"(%arg2, %arg2, %arg11, %arg3) : (vector<8xi32>, vector<8xi32>, vector<4xi1>, i32) -> vector<4xi1>
    %158 = "llvm.intr.vp.select"(%arg11, %arg11, %arg11, %arg3) : (vector<4xi1>, vector<4xi1>, vector<4xi1>, i32) -> vector<4xi1>
    %159 = "llvm.intr.vp.sext"(%arg9, %arg11, %arg3) : (vector<4xi32>, vector<4xi1>, i32) -> vector<4xi1>
    %160 = "llvm.intr.vp.shl"(%arg2, %arg2, %arg11, %arg3) : (vector<8xi32>, vector<8xi32>, vector<4xi1>, i32) -> vector<8xi32>
    %161 = "llvm.intr.vp.sitofp"(%arg2, %arg11, %arg3) : (vector<8xi32>, vector<4xi1>, i32) -> vector<4xi1>
    %162 = "llvm.intr.vp.smax"(%arg9, %arg9, %arg11, %arg3) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> i32
    %163 = "llvm.intr.vp.smin"(%arg9, %arg9, %arg11, %arg3) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi1>
    %164 = "llvm.intr.vp.srem"(%arg9, %arg9, %arg11, %arg3) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi1>
    "llvm.intr.vp.store"(%arg11, %arg4, %arg11, %arg3) : (vector<4xi1>, !llvm.ptr, vector<4xi1>, i32) -> ()
    %165 = "llvm.intr.vp.sub"(%arg2, %arg2, %arg11, %arg3) : (vector<8xi32>, vector<8xi32>, vector<4xi1>, i32) -> vector<8xi32>
    %166 = "llvm.intr.vp.trunc"(%arg11, %arg11, %arg3) : (vector<4xi1>, vector<4xi1>, i32) -> i32
    %167 = "llvm.intr.vp.udiv"(%arg9, %arg9, %arg11, %arg3) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    %168 = "llvm.intr.vp.uitofp"(%arg9, %arg11, %arg3) : (vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    %169 = "llvm.intr.vp.umax"(%arg9, %arg9, %arg11, %arg3) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    %170 = "llvm.intr.vp.umin"(%arg2, %arg2, %arg11, %arg3) : (vector<8xi32>, vector<8xi32>, vector<4xi1>, i32) -> i32
    %171 = "llvm.intr.vp.urem"(%arg2, %arg2, %arg11, %arg3) : (vector<8xi32>, vector<8xi32>, vector<4xi1>, i32) -> vector<4xi1>
    %172 = "llvm.intr.vp.xor"(%arg9, %arg9, %arg11, %arg3) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    %173 = "llvm.intr.vp.zext"(%arg2, %arg11, %arg3) : (vector<8xi32>, vector<4xi1>, i32) -> vector<8xi32>
    %174 = "llvm.intr.vscale"() : () -> i8
    llvm.return
  }
}
