// A whole expression is one loop, in the tile of %b, and its constant takes none.
// RUN: opt --convert-arith-to-arm-sme --canonicalize %s
func.func @clamp(%a: vector<[4]x[4]xi32>, %b: vector<[4]x[4]xi32>) -> (vector<[4]x[4]xi32>, vector<[4]x[4]xi32>, vector<[2]x[2]xf64>) {
  %limit = arith.constant dense<9> : vector<[4]x[4]xi32>
  %product = arith.muli %a, %b : vector<[4]x[4]xi32>
  %clamped = arith.minsi %product, %limit : vector<[4]x[4]xi32>
  %zero = arith.constant dense<0.0> : vector<[2]x[2]xf64>
  return %a, %clamped, %zero : vector<[4]x[4]xi32>, vector<[4]x[4]xi32>, vector<[2]x[2]xf64>
}
