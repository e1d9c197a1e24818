// Outside streaming mode, the target has no register for the argument.
// RUN: compile %s --emit llvm-ir --target sme
func.func @f(%v: vector<[4]xf32>) -> vector<[4]xf32> attributes {arm_streaming_compatible} {
  return %v : vector<[4]xf32>
}
