// RUN: compile %s --target sve --emit llvm-ir
// A memref is passed as its parts, and needs no struct. A mask is one `whilelt`, and a row's address leaves the inner loop.
func.func @scale(%m: memref<?x?xf32>, %factor: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %vscale = vector.vscale
  %lanes = arith.muli %vscale, %c4 : index
  %rows = memref.dim %m, %c0 : memref<?x?xf32>
  %columns = memref.dim %m, %c1 : memref<?x?xf32>
  scf.for %i = %c0 to %rows step %c1 {
    scf.for %j = %c0 to %columns step %lanes {
      %factors = vector.broadcast %factor : f32 to vector<[4]xf32>
      %old = vector.transfer_read %m[%i, %j], %factor : memref<?x?xf32>, vector<[4]xf32>
      %new = arith.mulf %old, %factors fastmath<reassoc,nsz> : vector<[4]xf32>
      vector.transfer_write %new, %m[%i, %j] : vector<[4]xf32>, memref<?x?xf32>
    }
  }
  return
}
