// RUN: compile %s --cpu znver3 --triple x86_64-linux-gnu
// RUN: compile %s --cpu x86-64-v4 --emit header
// RUN: compile %s --cpu apple-m4 --emit header
// RUN: compile %s --cpu neoverse-n1 --triple x86_64-linux-gnu
// RUN: compile %s --cpu neoverse-n1 --target sve

// With no linalg op, a processor that has SME gets plain code.
func.func @same(%x: i32) -> i32 {
  return %x : i32
}
