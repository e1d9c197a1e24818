// This is how mlir-opt 22 prints these.
// ROUNDTRIP

module {
  func.func @constants() {
    %c0_i32 = arith.constant 0 : i32
    %c0_i32_0 = arith.constant 0 : i32
    %c-7 = arith.constant -7 : index
    %true = arith.constant true
    %false = arith.constant false
    %c-1_i8 = arith.constant -1 : i8
    %c-170141183460469231731687303715884105728_i128 = arith.constant -170141183460469231731687303715884105728 : i128
    %cst = arith.constant 1.500000e+00 : f32
    %cst_1 = arith.constant {note} dense<[1, 2]> : vector<2xi16>
    %cst_2 = arith.constant dense<0.000000e+00> : vector<[4]xf32>
    return
  }
  func.func @integers(%arg0: i32, %arg1: vector<4xi64>, %arg2: tensor<?xindex>) {
    %0 = arith.addi %arg0, %arg0 overflow<nsw, nuw> : i32
    %1 = arith.subi %arg1, %arg1 overflow<nuw> {note} : vector<4xi64>
    %2 = arith.muli %arg2, %arg2 : tensor<?xindex>
    %3 = arith.divsi %arg0, %arg0 exact : i32
    %4 = arith.shrui %arg0, %arg0 : i32
    %5 = arith.floordivsi %arg0, %arg0 : i32
    %sum, %overflow = arith.addui_extended %arg1, %arg1 : vector<4xi64>, vector<4xi1>
    %low, %high = arith.mului_extended %arg0, %arg0 : i32
    %6 = arith.cmpi ule, %arg1, %arg1 : vector<4xi64>
    %7 = arith.cmpi ne, %arg0, %high : i32
    %8 = arith.select %6, %arg1, %sum : vector<4xi1>, vector<4xi64>
    %9 = arith.select %7, %arg1, %arg1 {note} : vector<4xi64>
    return
  }
  func.func @floats(%arg0: f32, %arg1: f8E8M0FNU, %arg2: f4E2M1FN) {
    %0 = arith.addf %arg0, %arg0 fastmath<fast> : f32
    %1 = arith.negf %arg0 fastmath<nnan,ninf> : f32
    %2 = arith.cmpf true, %arg0, %arg0 fastmath<nsz> : f32
    %3 = arith.extf %arg0 fastmath<none> : f32 to f64
    %4 = arith.truncf %arg0 toward_zero fastmath<contract> : f32 to bf16
    %5 = arith.truncf %arg0 : f32 to f16
    %6 = arith.scaling_extf %arg2, %arg1 : f4E2M1FN, f8E8M0FNU to f32
    %7 = arith.scaling_truncf %arg0, %arg1 upward : f32, f8E8M0FNU to f4E2M1FN
    return
  }
  func.func @casts(%arg0: i32, %arg1: memref<?xi32>) {
    %0 = arith.trunci %arg0 overflow<nsw> : i32 to i1
    %1 = arith.extui %arg0 : i32 to i64
    %2 = arith.index_castui %arg0 : i32 to index
    %3 = arith.bitcast %arg1 : memref<?xi32> to memref<?xf32>
    %4 = arith.uitofp %arg0 : i32 to f64
    %5 = builtin.unrealized_conversion_cast %arg0, %arg1 : i32, memref<?xi32> to !ext.pair
    return
  }
}
