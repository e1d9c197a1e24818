// RUN: compile %s --emit header

func.func @scale(%m: memref<?x4xf32>, %cell: memref<ui8>, %any: memref<*xf64>, %by: bf16, %on: i1) -> index {
  %none = arith.constant 0 : index
  return %none : index
}

func.func @returns_tensor(%t: tensor<?xi16>) -> tensor<?xi16> {
  return %t : tensor<?xi16>
}

func.func @pair(%x: f64, %m: memref<f32>) -> (f64, memref<f32>) attributes {llvm.emit_c_interface} {
  return %x, %m : f64, memref<f32>
}

func.func @takes_vector(%v: vector<[4]xf32>) { return }
func.func @"no\0Aname\\"() { return }
func.func @class() { return }
func.func @streams() attributes {arm_streaming} { return }
func.func private @hidden() { return }
func.func private @elsewhere()
