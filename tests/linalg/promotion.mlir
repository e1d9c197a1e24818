// RUN: opt --promote %s

// A slot that a region only reads is promoted.
func.func @read(%a: memref<4xi32>, %x: i32) -> tensor<2xi32> {
  %slot = memref.alloca() : memref<i32>
  memref.store %x, %slot[] : memref<i32>
  linalg.map outs(%a : memref<4xi32>) (%old: i32) {
    %scale = memref.load %slot[] : memref<i32>
    %new = arith.muli %old, %scale : i32
    linalg.yield %new : i32
  }
  %t = tensor.generate {
  ^bb0(%i: index):
    %held = memref.load %slot[] : memref<i32>
    tensor.yield %held : i32
  } : tensor<2xi32>
  return %t : tensor<2xi32>
}

// One that it writes stays, and so does a load that follows a write through an operand.
func.func @written(%a: memref<4xi32>, %x: i32) -> (i32, i32) {
  %slot = memref.alloca() : memref<i32>
  %sum = memref.alloca() : memref<i32>
  memref.store %x, %slot[] : memref<i32>
  memref.store %x, %sum[] : memref<i32>
  linalg.reduce ins(%a : memref<4xi32>) outs(%sum : memref<i32>) dimensions = [0] (%in: i32, %so_far: i32) {
    memref.store %in, %slot[] : memref<i32>
    %next = arith.addi %in, %so_far : i32
    linalg.yield %next : i32
  }
  %last = memref.load %slot[] : memref<i32>
  %total = memref.load %sum[] : memref<i32>
  return %last, %total : i32, i32
}

// The two counters are spelled alike, and are different numbers.
func.func @nested(%a: memref<4xindex>, %b: memref<4xindex>) {
  linalg.map outs(%a : memref<4xindex>) (%old: index) {
    %i = linalg.index 0 : index
    linalg.map outs(%b : memref<4xindex>) (%other: index) {
      %j = linalg.index 0 : index
      %difference = arith.subi %i, %j : index
      linalg.yield %difference : index
    }
    linalg.yield %i : index
  }
  return
}
