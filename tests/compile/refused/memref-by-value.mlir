// A memref is several parameters, so `byval` has no meaning.
// RUN: compile %s --emit llvm-ir
func.func private @f(memref<4xi32> {llvm.byval = i32})
