// RUN: explain %s --mem2reg
// RUN: explain %s --mem2reg --json
// RUN: explain %s --mem2reg --function @parallel
// RUN: explain %s --function empty --json
// RUN: explain %s --function paralel
// RUN: explain %s --affine-rotate --function plain

func.func private @keep(memref<i32>)

func.func @plain(%x: i32) -> i32 {
  %gone = memref.alloca() : memref<i32>
  %passed = memref.alloca() : memref<i32> loc("inputs/program.c":4:7)
  memref.store %x, %gone[] : memref<i32>
  func.call @keep(%passed) : (memref<i32>) -> () loc(callsite("inputs/program.c":5:3 at "missing.c":1:1))
  %y = memref.load %gone[] : memref<i32>
  return %y : i32
}

func.func @parallel(%x: i32, %n: index) -> i32 {
  %shared = memref.alloca() : memref<i32>
  %unknown = memref.alloca() : memref<i32>
  %array = memref.alloca(%n) : memref<?xi32>
  scf.forall (%i) in (%n) {
    memref.store %x, %shared[] : memref<i32>
  }
  "other.use"(%unknown) : (memref<i32>) -> () loc("inputs/program.c":999:1)
  %y = memref.load %shared[] : memref<i32>
  return %y : i32
}

func.func @empty() {
  return
}
