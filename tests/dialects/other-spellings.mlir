// Text that is read but printed in another way.
// RUN: opt %s

// No dialect before `func`, and no brackets for no subscripts.
func @loose(%value: i32) -> i32 {
  %slot = memref.alloca() : memref<i32>
  memref.store %value, %slot : memref<i32>
  %loaded = memref.load %slot {nontemporal = false} : memref<i32>
  return %loaded : i32
}

func.func @defaults(%n: index, %c: i1, %small: i8, %wide: i64) {
  %zero = arith.constant 0 : index
  %same = arith.cmpi "eq", %n, %n : index
  scf.forall (%i) = (%zero) to (%n) step (1) {
  }
  // A terminator that has attributes is not left out.
  scf.if %c {
    scf.yield {note}
  }
  affine.for %i = max affine_map<() -> (0)>() to affine_map<()[s] -> (s)>()[%n] step 1 {
    affine.yield
  }
  // A value keeps its role within a group of bounds.
  affine.parallel (%i, %j) = (max(%n, symbol(%n)), symbol(%n)) to (4, 4) step (1, 2 - 1) {
  }
  %least = affine.min affine_map<(i)[s] -> (i, s)>(%n, %n)
  // Cases lose their sign only where mlir-opt can read that back.
  cf.switch %small : i8, [default: ^next, -1: ^next, 257: ^next]
^next:
  cf.switch %wide : i64, [default: ^last, -1: ^last]
^last:
  return
}

"ext.remainders"() {
  last_term = affine_map<(i, j) -> (i + j - (j floordiv 4) * 4)>,
  symbolic = affine_map<(i)[s] -> (i - (i floordiv s) * s)>,
  reordered = affine_map<(i)[s] -> (i + s - i floordiv 2)>
} : () -> ()
