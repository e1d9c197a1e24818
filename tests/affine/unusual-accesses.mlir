// These stay in their loops: a new access would claim more alignment, or need a unit stride.
// RUN: opt --promote %s

func.func @packed(%a: memref<4xi64>, %n: index, %x: i64) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    %v = memref.load %a[%c1] {alignment = 1} : memref<4xi64>
    %w = arith.addi %v, %x : i64
    memref.store %w, %a[%c1] {alignment = 1} : memref<4xi64>
  }
  return
}

func.func @strided(%a: memref<?x8xf32, strided<[?, ?]>>, %b: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 4 {
    %row = memref.dim %b, %c0 : memref<?xf32>
    affine.for %j = 0 to 4 {
      %v = affine.vector_load %a[symbol(%row), 0] : memref<?x8xf32, strided<[?, ?]>>, vector<4xf32>
      %w = arith.addf %v, %v : vector<4xf32>
      affine.vector_store %w, %a[symbol(%row), 0] : memref<?x8xf32, strided<[?, ?]>>, vector<4xf32>
    }
  }
  return
}
