// RUN: compile %s --target sve
func.func @f(%a: vector<[4]xi32>, %b: vector<[4]xi32>) -> vector<[4]xi32> {
  %low, %high = arm_sve.zip.x2 %a, %b : vector<[4]xi32>
  return %high : vector<[4]xi32>
}
