// RUN: opt --promote %s
// A slot that a text names stays in memory, and the others are promoted around it.
func.func @around(%x: f32) -> (f32, f32) {
  %free = memref.alloca() : memref<f32>
  %seen = memref.alloca() : memref<f32>
  memref.store %x, %free[] : memref<f32>
  %v = memref.load %free[] : memref<f32>
  %w = acme.scale %v by 3 : f32
  memref.store %w, %seen[] : memref<f32>
  acme.observe [%seen] : memref<f32>
  %r = memref.load %seen[] : memref<f32>
  return %w, %r : f32, f32
}

// The names inside a text stay, so the values around it get others.
func.func @inner_names(%n: index, %x: i32) -> i32 {
  %slot = memref.alloca() : memref<i32>
  %pair:2, %flag = acme.split %x : i32
  memref.store %pair#1, %slot[] : memref<i32>
  %kept = memref.load %slot[] : memref<i32>
  %zero = arith.constant 0 : i32
  %7 = acme.repeat %arg0 = 0 to %n if %flag {
    // Neither a comment nor a string names %slot.
    %0 = arith.addi %kept, %zero {note = "%slot }"} : i32
    %c0_i32 = acme.pick %0, %arg0
    acme.yield %c0_i32
  }
  %0 = arith.muli %7, %7 : i32
  return %0 : i32
}

// A text may go on over several lines.
func.func @continued(%a: i32, %b: i32) {
  %slot = memref.alloca() : memref<i32>
  memref.store %b, %slot[] : memref<i32>
  %c = memref.load %slot[] : memref<i32>
  acme.long %a,
  %c
      acme.keyword (%c)
  %i = %a to %c
  : i32
  acme.next
  return
}
// NO-CHECK: nothing can run an op that is kept as text
