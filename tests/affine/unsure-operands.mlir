// RUN: opt --promote %s

// A hoisted load or a sunk store takes no operand from an access that may not run.

func.func @small_view(%n: index, %a: memref<8xi32>, %out: memref<4xi32> {llvm.noalias}) {
  %c3 = arith.constant 3 : index
  %view = memref.subview %a[0] [%n] [1] : memref<8xi32> to memref<?xi32, strided<[1]>>
  %fits = arith.cmpi sgt, %n, %c3 : index
  affine.for %i = 0 to 4 {
    scf.if %fits {
      %seen = memref.load %view[%c3] : memref<?xi32, strided<[1]>>
      affine.store %seen, %out[0] : memref<4xi32>
    }
    %same = memref.load %a[%c3] : memref<8xi32>
    affine.store %same, %out[%i] : memref<4xi32>
  }
  return
}

func.func @poison_index(%k: index, %a: memref<256xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %before = arith.subi %k, %c1 overflow<nuw> : index
  %risky = arith.addi %before, %c2 : index
  %next = arith.addi %k, %c1 : index
  %is_positive = arith.cmpi sgt, %k, %c0 : index
  affine.for %i = 0 to 4 {
    %v = arith.index_cast %i : index to i32
    memref.store %v, %a[%next] : memref<256xi32>
    scf.if %is_positive {
      %w = arith.addi %v, %v : i32
      memref.store %w, %a[%risky] : memref<256xi32>
    }
  }
  return
}

// The store before the loop is the only one that is sure to run.
func.func @no_trip(%n: index, %a: memref<8xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %view = memref.subview %a[0] [%n] [1] : memref<8xi32> to memref<?xi32, strided<[1]>>
  memref.store %x, %a[%c0] : memref<8xi32>
  affine.for %i = 0 to %n {
    %v = arith.index_cast %i : index to i32
    memref.store %v, %view[%c0] : memref<?xi32, strided<[1]>>
  }
  return
}

// MLIR takes a quotient for a symbol only at the top level of a function.
func.func @quotient(%a: memref<64xi32>, %n: index, %d: index, %go: i1) {
  scf.if %go {
    %start = arith.divsi %n, %d : index
    %view = memref.subview %a[%start] [8] [1] : memref<64xi32> to memref<8xi32, strided<[1], offset: ?>>
    affine.for %i = 1 to 8 {
      %left = affine.load %view[%i - 1] : memref<8xi32, strided<[1], offset: ?>>
      %right = affine.load %view[%i] : memref<8xi32, strided<[1], offset: ?>>
      %sum = arith.addi %left, %right : i32
      affine.store %sum, %view[%i] : memref<8xi32, strided<[1], offset: ?>>
    }
  }
  return
}

// The second row overwrites a lane of the first.
func.func @overlapping_rows(%a: memref<2x2xi32, strided<[1, 1]>>, %v: vector<2x2xi32>) -> vector<2x2xi32> {
  %c0 = arith.constant 0 : index
  vector.store %v, %a[%c0, %c0] : memref<2x2xi32, strided<[1, 1]>>, vector<2x2xi32>
  %read = vector.load %a[%c0, %c0] : memref<2x2xi32, strided<[1, 1]>>, vector<2x2xi32>
  return %read : vector<2x2xi32>
}
