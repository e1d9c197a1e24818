// RUN: opt --canonicalize %s

func.func private @use(index)

func.func @decided(%x: index) -> (index, index, index) {
  %two = arith.constant 2 : index
  %known = arith.cmpi sgt, %two, %two : index
  %a = scf.if %known -> index {
    scf.yield %x : index
  } else {
    func.call @use(%x) : (index) -> ()
    scf.yield %two : index
  }
  %b = scf.index_switch %a -> index
  case 2 {
    scf.yield %x : index
  }
  default {
    scf.yield %two : index
  }
  affine.if affine_set<(d0) : (d0 - 3 >= 0)>(%a) {
    func.call @use(%two) : (index) -> ()
  }
  %c = scf.for %i = %a to %two step %two iter_args(%v = %x) -> index {
    func.call @use(%i) : (index) -> ()
    scf.yield %i : index
  }
  return %a, %b, %c : index, index, index
}

// %fixed never changes, and nothing needs %count. A loop of one trip is not unrolled.
func.func @carried(%x: index) -> index {
  %r:3 = affine.for %i = 0 to 1 iter_args(%fixed = %x, %count = %x, %sum = %x) -> (index, index, index) {
    %next = arith.addi %count, %i : index
    %more = arith.addi %sum, %fixed : index
    affine.yield %fixed, %next, %more : index, index, index
  }
  return %r#2 : index
}

// The loop may never end, so it stays although its results go.
func.func @while(%x: index, %limit: index) {
  %r:3 = scf.while (%a = %x, %b = %limit, %unused = %x) : (index, index, index) -> (index, index, index) {
    %go = arith.cmpi ne, %a, %b : index
    scf.condition(%go) %b, %a, %unused : index, index, index
  } do {
  ^bb0(%b: index, %a: index, %unused: index):
    %next = arith.muli %a, %a : index
    scf.yield %next, %b, %unused : index, index, index
  }
  return
}

func.func @results(%c: i1, %x: index, %y: index) -> index {
  %r:2 = scf.if %c -> (index, index) {
    func.call @use(%x) : (index) -> ()
    scf.yield %x, %x : index, index
  } else {
    scf.yield %x, %y : index, index
  }
  return %r#0 : index
}

func.func @only_written(%n: index, %x: f32, %seen: memref<f32>) {
  %buffer = memref.alloc(%n) : memref<?xf32>
  affine.for %i = 0 to %n {
    affine.store %x, %buffer[%i] : memref<?xf32>
  }
  memref.dealloc %buffer : memref<?xf32>
  memref.store %x, %seen[] : memref<f32>
  return
}
