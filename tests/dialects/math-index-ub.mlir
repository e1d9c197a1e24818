// This is how mlir-opt 22 prints these.
// ROUNDTRIP

module {
  func.func @math(%arg0: f32, %arg1: vector<2xf64>, %arg2: i32) {
    %0 = math.sqrt %arg0 fastmath<afn> : f32
    %1 = math.atan2 %arg1, %arg1 : vector<2xf64>
    %2 = math.fma %arg0, %arg0, %arg0 : f32
    %3 = math.clampf %arg0 to [%0, %2] fastmath<nnan> : f32
    %4 = math.fpowi %arg0, %arg2 : f32, i32
    %sin, %cos = math.sincos %arg0 : f32
    %5 = math.isnan %arg1 {fastmath = #arith.fastmath<ninf>} : vector<2xf64>
    %6 = math.ctpop %arg2 : i32
    %7 = math.ipowi %arg2, %arg2 : i32
    return
  }
  func.func @index(%arg0: index) {
    %idx-3 = index.constant -3
    %false = index.bool.constant false
    %0 = index.ceildivs %arg0, %idx-3
    %1 = index.cmp uge(%arg0, %0) {note}
    %2 = index.castu %arg0 : index to ui8
    %3 = index.sizeof
    return
  }
  func.func @ub() {
    %0 = ub.poison : i32
    %1 = ub.poison {note} : vector<2xf32>
    ub.unreachable
  }
}
