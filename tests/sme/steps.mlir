// A broadcast, through each step to intrinsics.
// RUN: opt --convert-vector-to-arm-sme --cse %s
// RUN: opt --convert-vector-to-arm-sme --convert-arm-sme-to-scf --allocate-arm-sme-tiles --cse %s
// RUN: opt --test-lower-to-arm-sme %s
// RUN: opt --convert-vector-to-arm-sme --convert-vector-to-llvm=enable-arm-sme -allocate-arm-sme-tiles -test-lower-to-llvm --cse %s
func.func @fill(%x: f32, %out: memref<?x?xf32>, %i: index) {
  %tile = vector.broadcast %x : f32 to vector<[4]x[4]xf32>
  vector.store %tile, %out[%i, %i] : memref<?x?xf32>, vector<[4]x[4]xf32>
  return
}

// NO-CHECK: lowering changes the type of its only function.
