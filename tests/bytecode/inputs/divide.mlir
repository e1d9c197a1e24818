// A program that goes wrong. `make` turns this into bytecode.
func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %slot = memref.alloca() : memref<i32>
  memref.store %zero, %slot[] : memref<i32>
  %x = memref.load %slot[] : memref<i32>
  %y = arith.divsi %x, %x : i32 loc("divide.c":4:12)
  return %y : i32
}
