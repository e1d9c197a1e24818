// RUN: opt -pass-pipeline=builtin.module(canonicalize{max-iterations=-1;top-down=false;disable-patterns=Any}) %s

func.func @maps(%n: index) -> (index, index, index, index) {
  %minus7 = arith.constant -7 : index
  %zero = arith.constant 0 : index
  %a = affine.apply affine_map<(d0) -> (d0 floordiv 2 + d0 mod 4)>(%minus7)
  %b = affine.min affine_map<(d0) -> (d0, 5)>(%a)
  %by_zero = affine.apply affine_map<(d0)[s0] -> (d0 mod s0)>(%a)[%zero]
  %buffer = memref.alloc(%n) : memref<?xf32>
  %size = memref.dim %buffer, %zero : memref<?xf32>
  return %a, %b, %by_zero, %size : index, index, index, index
}

// An induction variable may not be a symbol.
func.func @symbols(%m: memref<?xindex>) {
  %one = arith.constant 1 : index
  affine.for %i = 0 to 4 {
    %same = arith.muli %i, %one : index
    %square = affine.apply affine_map<()[s0] -> (s0 * s0)>()[%same]
    affine.store %square, %m[%i] : memref<?xindex>
  }
  return
}
