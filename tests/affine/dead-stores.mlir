// RUN: opt --affine-scalrep %s

// The second loop writes each element before it reads it, so the first loop goes.
func.func @dead_loop(%a: memref<?xi32>, %n: index, %x: i32) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to %n {
    affine.store %zero, %a[%i] : memref<?xi32>
  }
  affine.for %i = 0 to %n {
    affine.store %x, %a[%i] : memref<?xi32>
    affine.for %k = 0 to 3 {
      %v = affine.load %a[%i] : memref<?xi32>
      %w = arith.addi %v, %v : i32
      affine.store %w, %a[%i] : memref<?xi32>
    }
  }
  return
}

func.func @loop_may_not_run(%a: memref<?xi32>, %n: index, %x: i32, %y: i32) {
  affine.store %x, %a[0] : memref<?xi32>
  affine.for %i = 0 to %n {
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// The load comes after the overwriting store in the text, and a trip before it in time.
func.func @read_ahead(%a: memref<9xi32>, %x: i32, %y: i32) {
  affine.store %x, %a[4] : memref<9xi32>
  affine.for %i = 0 to 8 {
    affine.store %y, %a[%i] : memref<9xi32>
    %v = affine.load %a[%i + 1] : memref<9xi32>
    vector.print %v : i32
  }
  return
}

func.func @overwritten_in_both_branches(%a: memref<i32>, %c: i1, %x: i32, %y: i32, %z: i32) {
  memref.store %x, %a[] : memref<i32>
  scf.if %c {
    memref.store %y, %a[] : memref<i32>
  } else {
    memref.store %z, %a[] : memref<i32>
  }
  return
}

// Only the narrow store that a wide one covers is dead.
func.func @widths(%a: memref<8xi32>, %lanes: vector<4xi32>, %x: i32) {
  affine.store %x, %a[3] : memref<8xi32>
  affine.store %x, %a[4] : memref<8xi32>
  affine.vector_store %lanes, %a[0] : memref<8xi32>, vector<4xi32>
  affine.store %x, %a[0] : memref<8xi32>
  return
}

// Element 1 is not overwritten on the path that returns early.
func.func @blocks(%a: memref<2xi32>, %c: i1, %x: i32, %y: i32) {
  affine.store %x, %a[0] : memref<2xi32>
  affine.store %x, %a[1] : memref<2xi32>
  cf.br ^next
^next:
  affine.store %y, %a[0] : memref<2xi32>
  cf.cond_br %c, ^early, ^late
^early:
  return
^late:
  affine.store %y, %a[1] : memref<2xi32>
  return
}

// Only the half that is read is written in the end.
func.func @never_read(%x: i32, %y: i32, %n: index) -> i32 {
  %t = memref.alloca() : memref<8xi32>
  affine.store %x, %t[0] : memref<8xi32>
  affine.store %y, %t[1] : memref<8xi32>
  affine.for %i = 2 to 8 {
    affine.store %x, %t[%i] : memref<8xi32>
  }
  %v = affine.load %t[symbol(%n) mod 2] : memref<8xi32>
  return %v : i32
}

func.func @buffer_in_a_loop(%a: memref<4xi32>, %x: i32) {
  affine.for %i = 0 to 4 {
    %t = memref.alloc() : memref<4xi32>
    memref.copy %a, %t : memref<4xi32> to memref<4xi32>
    affine.store %x, %t[%i] : memref<4xi32>
    memref.dealloc %t : memref<4xi32>
  }
  return
}

func.func @returned(%x: i32) -> memref<?xi32> {
  %t = memref.alloc() : memref<4xi32>
  affine.store %x, %t[0] : memref<4xi32>
  %cast = memref.cast %t : memref<4xi32> to memref<?xi32>
  return %cast : memref<?xi32>
}
