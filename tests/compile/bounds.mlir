// RUN: opt --generate-runtime-verification %s
// NO-CHECK: the checks stop a program whose behaviour was undefined
func.func @element(%m: memref<?x4xf32>, %i: index) -> f32 {
  %last = arith.constant 3 : index
  %x = memref.load %m[%i, %last] : memref<?x4xf32>
  return %x : f32
}
