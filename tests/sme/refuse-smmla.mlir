// RUN: compile %s --target sme --emit llvm-ir -o -
func.func @f(%acc: vector<[4]xi32>, %a: vector<[16]xi8>) -> vector<[4]xi32> {
  %sum = arm_sve.smmla %acc, %a, %a : vector<[16]xi8> to vector<[4]xi32>
  return %sum : vector<[4]xi32>
}
