// Scalable vectors go through memory only once the registers run out.
// RUN: opt %s --arm-sme-pass-in-memory
func.func private @fits(vector<4x[4]xi1>) -> (vector<8x[4]xf32>, memref<?x?xf32>)
func.func private @masks(vector<3x[4]xi1>, vector<[4]xi1>, vector<[4]xi1>)
func.func private @rows() -> (vector<8x[4]xf32>, f32)
func.func private @descriptors() -> (vector<[4]xf32>, memref<?xf32>, memref<?xf32>)

// NO-CHECK: it only declares functions.
