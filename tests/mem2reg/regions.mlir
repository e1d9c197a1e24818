// RUN: opt --mem2reg %s

func.func private @use(i32)

func.func @loop_with_a_condition(%n: index, %c: i1, %a: i32) -> (i32, i32) {
  %c1 = arith.constant 1 : index
  %s = memref.alloca() : memref<i32>
  memref.store %a, %s[] : memref<i32>
  %own = scf.for %i = %c1 to %n step %c1 iter_args(%x = %a) -> i32 {
    scf.if %c {
      %v = memref.load %s[] : memref<i32>
      %w = arith.addi %v, %x : i32
      memref.store %w, %s[] : memref<i32>
    }
    scf.yield %x : i32
  }
  %r = memref.load %s[] : memref<i32>
  return %own, %r : i32, i32
}

func.func @while(%a: i32) -> i32 {
  %s = memref.alloca() : memref<i32>
  memref.store %a, %s[] : memref<i32>
  scf.while : () -> () {
    %v = memref.load %s[] : memref<i32>
    %more = arith.cmpi ne, %v, %a : i32
    scf.condition(%more)
  } do {
    %v = memref.load %s[] : memref<i32>
    %w = arith.addi %v, %v : i32
    memref.store %w, %s[] : memref<i32>
    scf.yield
  }
  %r = memref.load %s[] : memref<i32>
  return %r : i32
}

func.func @index_switch(%k: index, %a: i32) -> i32 {
  %s = memref.alloca() : memref<1x1xi32>
  scf.index_switch %k
  case 3 {
    affine.store %a, %s[0, 0] : memref<1x1xi32>
    scf.yield
  }
  default {
  }
  %r = affine.load %s[0, 0] : memref<1x1xi32>
  return %r : i32
}

// One exit yields, and one never returns.
func.func @execute_region(%c: i1, %a: i32) -> i32 {
  %s = memref.alloca() : memref<i32>
  scf.execute_region {
    cf.cond_br %c, ^set, ^stop
  ^set:
    %w = arith.addi %a, %a : i32
    memref.store %w, %s[] : memref<i32>
    scf.yield
  ^stop:
    ub.unreachable
  }
  %r = memref.load %s[] : memref<i32>
  return %r : i32
}

func.func @affine(%n: index, %a: f32) -> f32 {
  %s = memref.alloca() : memref<f32>
  affine.for %i = 0 to %n {
    affine.if affine_set<(d0) : (d0 - 2 >= 0)>(%i) {
      memref.alloca_scope {
        %v = affine.load %s[] : memref<f32>
        %w = arith.addf %v, %a : f32
        affine.store %w, %s[] : memref<f32>
      }
    }
  }
  %r = affine.load %s[] : memref<f32>
  return %r : f32
}

// A scratch slot that each iteration writes first is not carried.
func.func @nothing_to_carry(%n: index, %a: i32) {
  %s = memref.alloca() : memref<i32>
  affine.for %i = 0 to %n {
    affine.store %a, %s[] : memref<i32>
    %v = affine.load %s[] : memref<i32>
    func.call @use(%v) : (i32) -> ()
  }
  return
}

// The outer slot is only read, and the inner one belongs to one iteration.
func.func @parallel(%a: i32) {
  %s = memref.alloca() : memref<i32>
  memref.store %a, %s[] : memref<i32>
  scf.forall (%i) in (4) {
    %t = memref.alloca() : memref<i32>
    %v = memref.load %s[] : memref<i32>
    memref.store %v, %t[] : memref<i32>
    %w = memref.load %t[] : memref<i32>
    func.call @use(%w) : (i32) -> ()
  }
  return
}

func.func @defaults() -> (index, vector<2x[2]xf16>, memref<?xi8>) {
  %a = memref.alloca() : memref<index>
  %b = memref.alloca() : memref<vector<2x[2]xf16>>
  %c = memref.alloca() : memref<memref<?xi8>>
  %x = memref.load %a[] : memref<index>
  %y = memref.load %b[] : memref<vector<2x[2]xf16>>
  %z = memref.load %c[] : memref<memref<?xi8>>
  return %x, %y, %z : index, vector<2x[2]xf16>, memref<?xi8>
}
