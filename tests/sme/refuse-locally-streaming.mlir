// RUN: compile %s --target sme --emit llvm-ir -o -
func.func @f(%v: vector<[4]xf32>) -> vector<[4]xf32> attributes {arm_locally_streaming} {
  return %v : vector<[4]xf32>
}
