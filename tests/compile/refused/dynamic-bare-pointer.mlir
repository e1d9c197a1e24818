// A bare pointer has no place for a size.
// RUN: compile %s --emit llvm-ir
func.func @f(%m: memref<?xi32>) attributes {llvm.bareptr} {
  return
}
