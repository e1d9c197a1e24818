// RUN: compile %s
func.func @f(%m: memref<?xi32>, %i: index, %v: vector<4xf32>) {
  vector.transfer_write %v, %m[%i] : vector<4xf32>, memref<?xi32>
  return
}
