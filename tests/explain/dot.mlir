// RUN: explain %s --function regions --dot
// RUN: explain %s --function branches --dot --slot x
// RUN: explain %s --function branches --dot --slot %xx

func.func private @keep(memref<i32>)

func.func @regions(%c: i1, %n: index, %v: i32) -> i32 {
  %sum = memref.alloca() : memref<i32>
  %kept = memref.alloca() : memref<i32>
  scf.for %i = %n to %n step %n {
    scf.if %c {
      memref.store %v, %sum[] : memref<i32>
    }
    func.call @keep(%kept) : (memref<i32>) -> ()
  }
  %r = memref.load %sum[] : memref<i32>
  return %r : i32
}

func.func @branches(%c: i1, %v: i32) -> i32 {
  %x = memref.alloca() : memref<i32>
  %other = memref.alloca() : memref<i32>
  cf.cond_br %c, ^set, ^join
^set:
  memref.store %v, %x[] : memref<i32>
  memref.store %v, %other[] : memref<i32>
  cf.br ^join
^join:
  %r = memref.load %x[] : memref<i32>
  return %r : i32
}
