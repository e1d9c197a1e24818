// RUN: opt --dialect ../../examples/dialects/atomic_memref.ops --dialect inputs/toy.ops --mem2reg %s
// RUN: check --dialect ../../examples/dialects/atomic_memref.ops --dialect inputs/toy.ops --promote %s
// RUN: opt %s
// RUN: opt --dialect inputs/toy.ops --dialect inputs/toy.ops %s
// RUN: opt --dialect %s %s

// Three dialects that know nothing of each other.
func.func @f(%c: i1, %x: i32, %y: i32) -> i32 {
  %slot = memref.alloca() : memref<i32>
  atomic_memref.metadata %slot : memref<i32>
  memref.store %x, %slot[] : memref<i32>
  toy.when %c {
    atomic_memref.astore %y, %slot : memref<i32>
  }
  %r = atomic_memref.aload %slot : memref<i32>
  return %r : i32
}
