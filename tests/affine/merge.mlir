// RUN: opt --affine-merge-branches %s

func.func @both_branches(%t: memref<i32>, %n: index, %c: i1, %x: i32, %y: i32, %z: i32) -> i32 {
  affine.if affine_set<()[s0] : (s0 >= 0)>()[%n] {
    affine.store %x, %t[] : memref<i32>
  } else {
    scf.if %c {
      affine.store %y, %t[] : memref<i32>
    } else {
      affine.store %z, %t[] : memref<i32>
    }
  }
  %v = affine.load %t[] : memref<i32>
  return %v : i32
}

func.func @one_branch(%t: memref<i32>, %c: i1, %x: i32) -> i32 {
  scf.if %c {
    memref.store %x, %t[] : memref<i32>
  }
  %v = memref.load %t[] : memref<i32>
  return %v : i32
}

// The load may not run, so it does not move into the `else`.
func.func @not_speculated(%t: memref<i32>, %c: i1, %n: index, %x: i32) {
  scf.if %c {
    affine.store %x, %t[] : memref<i32>
  }
  affine.for %i = 0 to %n {
    %v = affine.load %t[] : memref<i32>
    vector.print %v : i32
  }
  return
}

func.func @written_in_between(%t: memref<i32>, %other: memref<i32>, %c: i1, %x: i32, %y: i32) -> i32 {
  scf.if %c {
    memref.store %x, %t[] : memref<i32>
  } else {
    memref.store %y, %t[] : memref<i32>
  }
  memref.store %y, %other[] : memref<i32>
  %v = memref.load %t[] : memref<i32>
  return %v : i32
}
