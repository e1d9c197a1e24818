func.func @fNUMBER(%port: !acme.port<i32>, %x: i32) -> i32 {
  %slot = memref.alloca() : memref<i32>
  memref.store %x, %slot[] : memref<i32>
  %token = "acme.open"(%port) <{mode = #acme.mode<read>}> : (!acme.port<i32>) -> !acme.token
  %y = "acme.receive"(%port, %token) {channel = NUMBER} : (!acme.port<i32>, !acme.token) -> i32
  %old = memref.load %slot[] : memref<i32>
  %sum = arith.addi %old, %y : i32
  "acme.send"(%port, %sum) ({
    "acme.done"(%token) : (!acme.token) -> ()
  }) : (!acme.port<i32>, i32) -> ()
  return %sum : i32
}
