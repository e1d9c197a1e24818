// RUN: opt --mem2reg --mlir-pass-statistics %s

func.func private @use(i32)

// Both edges to ^join pass a value, and so does the block that nothing reaches.
func.func @duplicate_and_unreachable_edges(%k: i32, %a: i32, %b: i32) -> i32 {
  %s = memref.alloca() : memref<i32>
  memref.store %a, %s[] : memref<i32>
  cf.switch %k : i32, [default: ^join, 1: ^join, 2: ^set]
^set:
  memref.store %b, %s[] : memref<i32>
  cf.br ^join
^unreachable:
  cf.br ^join
^join:
  %v = memref.load %s[] : memref<i32>
  return %v : i32
}

// Two ways into one loop.
func.func @irreducible(%c: i1, %a: i32) {
  %s = memref.alloca() : memref<i32>
  memref.store %a, %s[] : memref<i32>
  cf.cond_br %c, ^left, ^right
^left:
  %v = memref.load %s[] : memref<i32>
  %w = arith.addi %v, %v : i32
  memref.store %w, %s[] : memref<i32>
  cf.br ^right
^right:
  %x = memref.load %s[] : memref<i32>
  call @use(%x) : (i32) -> ()
  cf.br ^left
}

// The same value comes from both sides, though by way of another slot.
func.func @no_trivial_merge(%c: i1, %a: i32) -> i32 {
  %s = memref.alloca() : memref<i32>
  %t = memref.alloca() : memref<i32>
  memref.store %a, %s[] : memref<i32>
  memref.store %a, %t[] : memref<i32>
  cf.br ^head
^head:
  cf.cond_br %c, ^again, ^done
^again:
  %v = memref.load %t[] : memref<i32>
  memref.store %v, %s[] : memref<i32>
  cf.br ^head
^done:
  %r = memref.load %s[] : memref<i32>
  return %r : i32
}

// The merged value is only copied to a slot that nobody reads.
func.func @no_dead_merge(%c: i1, %a: i32) {
  %s = memref.alloca() : memref<i32>
  %t = memref.alloca() : memref<i32>
  cf.cond_br %c, ^set, ^join
^set:
  memref.store %a, %s[] : memref<i32>
  cf.br ^join
^join:
  %v = memref.load %s[] : memref<i32>
  memref.store %v, %t[] : memref<i32>
  return
}

// Each iteration has a new slot, so nothing goes round the loop.
func.func @allocation_in_a_loop(%c: i1, %a: i32) {
  cf.br ^head
^head:
  %s = memref.alloca() : memref<i32>
  %v = memref.load %s[] : memref<i32>
  call @use(%v) : (i32) -> ()
  memref.store %a, %s[] : memref<i32>
  cf.br ^head
}

// Unreachable code may load what it stored before.
func.func @cycle_in_unreachable_code() {
  %s = memref.alloca() : memref<i32>
  return
^unreachable:
  memref.store %v, %s[] : memref<i32>
  %v = memref.load %s[] : memref<i32>
  call @use(%v) : (i32) -> ()
  return
}

// It may also store what it defines later, which a region in between cannot use.
func.func @late_definition_in_unreachable_code(%c: i1) {
  %s = memref.alloca() : memref<i32>
  return
^unreachable:
  memref.store %late, %s[] : memref<i32>
  scf.if %c {
    %v = memref.load %s[] : memref<i32>
    func.call @use(%v) : (i32) -> ()
  }
  %late = arith.constant 1 : i32
  return
}
