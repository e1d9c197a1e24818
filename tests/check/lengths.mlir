// RUN: check %s inputs/lengths.mlir
// RUN: check %s inputs/lengths.mlir --svl 128,256

// The other version takes a vector to have at most eight lanes.
func.func @lanes() -> i32 {
  %ones = arith.constant dense<1> : vector<[4]xi32>
  %count = vector.reduction <add>, %ones : vector<[4]xi32> into i32
  return %count : i32
}
