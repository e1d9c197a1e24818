func.func @use(%s: memref<?xindex>) { return }
func.func @f(%n: index, %m: memref<?xi64>, %u0: memref<*xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%u = %u0) -> memref<*xi64> {
    %s = memref.alloca(%n) : memref<?xindex>
    func.call @use(%s) : (memref<?xindex>) -> ()
    %v = memref.cast %m : memref<?xi64> to memref<*xi64>
    scf.yield %v : memref<*xi64>
  }
  vector.print %n : index
  %d = memref.dim %r, %c0 : memref<*xi64>
  vector.print %d : index
  return
}
func.func @main() {
  %n = arith.constant 2 : index
  %k = arith.constant 7 : index
  %m = memref.alloc(%k) : memref<?xi64>
  %u = memref.cast %m : memref<?xi64> to memref<*xi64>
  call @f(%n, %m, %u) : (index, memref<?xi64>, memref<*xi64>) -> ()
  memref.dealloc %m : memref<?xi64>
  return
}
