memref.global @g : memref<i32> = dense<0>
func.func @f() -> i32 {
  %g = memref.get_global @g : memref<i32>
  %z = arith.constant 0 : i32
  %v = memref.load %g[] : memref<i32>
  return %z : i32
}
