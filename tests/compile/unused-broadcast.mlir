// RUN: opt %s --arith-expand

// The broadcast goes whether or not another function has something to expand.
func.func @f(%x: i32) {
  %unused = vector.broadcast %x : i32 to vector<4xi32>
  return
}
