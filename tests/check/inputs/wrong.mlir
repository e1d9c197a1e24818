memref.global @count : memref<i32> = dense<0>
func.func private @unknown(memref<i32>)

func.func @aliasing(%a: memref<i32>, %b: memref<i32>, %x: i32, %y: i32) -> i32 {
  memref.store %x, %a[] : memref<i32>
  memref.store %y, %b[] : memref<i32>
  return %x : i32
}

func.func @no_aliasing(%a: memref<i32> {llvm.noalias}, %b: memref<i32>, %x: i32, %y: i32) -> i32 {
  memref.store %x, %a[] : memref<i32>
  memref.store %y, %b[] : memref<i32>
  return %x : i32
}

func.func @zero_trips(%a: memref<2xf32>, %n: index, %x: f32) {
  affine.store %x, %a[1] : memref<2xf32>
  return
}

func.func @edge_value(%x: i32) -> i1 {
  %yes = arith.constant true
  return %yes : i1
}

func.func @global(%x: i32) {
  return
}

func.func @across_a_call(%x: i32) -> i32 {
  %slot = memref.alloca() : memref<i32>
  memref.store %x, %slot[] : memref<i32>
  call @unknown(%slot) : (memref<i32>) -> ()
  return %x : i32
}

func.func @poison_for_unwritten() -> i32 {
  %v = ub.poison : i32
  return %v : i32
}

func.func @number_for_unwritten() -> i32 {
  %v = arith.constant 3 : i32
  return %v : i32
}

func.func @hoisted(%a: memref<?xi32>, %i: index) {
  %v = memref.load %a[%i] : memref<?xi32>
  return
}
