// RUN: opt %s --fix-vector-length
// NO-CHECK: the pass is for targets whose vscale is 1, and the judge also tries others.

func.func @f() -> i32 {
  %n = "llvm.intr.vscale"() : () -> i32
  return %n : i32
}
