// No processor has an atomic update of three bytes.
// RUN: compile %s --emit llvm-ir
func.func @f(%m: memref<i24>, %x: i24) -> i24 {
  %old = memref.atomic_rmw addi %x, %m[] : (i24, memref<i24>) -> i24
  return %old : i24
}
