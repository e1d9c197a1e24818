func.func @fNUMBER(%port: !acme.port<i32>, %x: i32) -> i32 {
  %slot = memref.alloca() : memref<i32>
  memref.store %x, %slot[] : memref<i32>
  %token = acme.open %port for read : !acme.port<i32>
  %y = acme.receive %port[NUMBER] after %token : i32
  %old = memref.load %slot[] : memref<i32>
  %sum = arith.addi %old, %y : i32
  acme.send %sum to %port : i32 then {
    acme.done %token
  }
  return %sum : i32
}
