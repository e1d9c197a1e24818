// This is how mlir-opt 22 prints these, trailing blanks included.
// ROUNDTRIP

module {
  func.func @conditions(%arg0: i1, %arg1: index, %arg2: f32) {
    scf.if %arg0 {
    }
    scf.if %arg0 {
    } else {
    } {note}
    %0 = scf.if %arg0 -> (f32) {
      scf.yield %arg2 : f32
    } else {
      scf.yield %arg2 : f32
    }
    %1 = scf.index_switch %arg1 {note} -> f32 
    case -2 {
      scf.yield %arg2 : f32
    }
    case 5 {
      scf.yield %0 : f32
    }
    default {
      scf.yield %arg2 : f32
    }
    scf.index_switch %arg1 
    case 0 {
      scf.yield
    }
    default {
    }
    scf.execute_region no_inline {
      cf.br ^bb1
    ^bb1:  // pred: ^bb0
      scf.yield
    } {note}
    %2:2 = scf.execute_region -> (f32, i1) {
      scf.yield %arg2, %arg0 : f32, i1
    }
    return
  }
  func.func @loops(%arg0: index, %arg1: i32, %arg2: f32, %arg3: i1) {
    scf.for %arg4 = %arg0 to %arg0 step %arg0 {
    } {note}
    %0:2 = scf.for unsigned %arg4 = %arg1 to %arg1 step %arg1 iter_args(%arg5 = %arg2, %arg6 = %arg1) -> (f32, i32)  : i32 {
      scf.yield %arg5, %arg4 : f32, i32
    }
    scf.for %arg4 = %arg1 to %arg1 step %arg1  : i32 {
    }
    %1 = scf.while (%arg4 = %arg2, %arg5 = %arg1) : (f32, i32) -> i32 {
      scf.condition(%arg3) %arg5 : i32
    } do {
    ^bb0(%arg4: i32):
      scf.yield %arg2, %arg4 : f32, i32
    } attributes {note}
    scf.while : () -> () {
      scf.condition(%arg3) {note}
    } do {
      scf.yield
    }
    return
  }
  func.func @parallel(%arg0: index, %arg1: f32, %arg2: tensor<4xf32>) {
    scf.parallel (%arg3, %arg4) = (%arg0, %arg0) to (%arg0, %arg0) step (%arg0, %arg0) {
      scf.reduce 
    } {note}
    %0:2 = scf.parallel (%arg3) = (%arg0) to (%arg0) step (%arg0) init (%arg1, %arg0) -> (f32, index) {
      scf.reduce(%arg1, %arg3 : f32, index) {
      ^bb0(%arg4: f32, %arg5: f32):
        scf.reduce.return %arg4 : f32
      }, {
      ^bb0(%arg4: index, %arg5: index):
        scf.reduce.return %arg5 : index
      }
    }
    scf.forall (%arg3, %arg4) in (%arg0, 4) {
    } {mapping = [#gpu.thread<x>, #gpu.thread<y>]}
    %1 = scf.forall (%arg3) = (1) to (%arg0) step (%arg0) shared_outs(%arg4 = %arg2) -> (tensor<4xf32>) {
      scf.forall.in_parallel {
      }
    }
    return
  }
}
