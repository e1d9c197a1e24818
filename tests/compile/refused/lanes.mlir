// RUN: compile %s --target sve
func.func @f(%m: memref<?xi128>, %i: index, %j: index) {
  %row = vector.load %m[%i] : memref<?xi128>, vector<[2]xi128>
  vector.store %row, %m[%j] : memref<?xi128>, vector<[2]xi128>
  return
}
