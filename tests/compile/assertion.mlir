// After loops have become branches, an assertion is still lowered all the way.
// RUN: opt --convert-scf-to-cf --convert-cf-to-llvm %s
func.func @positive(%holds: i1) {
  cf.assert %holds, "it is not positive"
  return
}
// NO-CHECK: the original stops where the result aborts
