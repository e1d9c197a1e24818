// The sum of the positive elements, as a front end would emit it: the variable lives in memory.
func.func @sum_positive(%data: memref<?xf32>, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %sum = memref.alloca() : memref<f32>
  memref.store %zero, %sum[] : memref<f32>
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %data[%i] : memref<?xf32>
    %positive = arith.cmpf ogt, %x, %zero : f32
    scf.if %positive {
      %old = memref.load %sum[] : memref<f32>
      %new = arith.addf %old, %x : f32
      memref.store %new, %sum[] : memref<f32>
    }
  }
  %result = memref.load %sum[] : memref<f32>
  return %result : f32
}
