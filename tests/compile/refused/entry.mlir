// RUN: compile %s --emit llvm-ir --entry strat
// RUN: compile %s --emit llvm-ir --entry start
// RUN: compile %s --emit obj
func.func @start(%x: i32) {
  return
}
