func.func @f(%c: i1) {
  // ERROR: 'scf.if' op has results, so it needs an 'else' region
  %0 = scf.if %c -> i1 {
    scf.yield %c : i1
  }
  return
}

// -----

func.func @f(%c: i1) {
  // ERROR: 'scf.if' op needs its region to yield (), not (i1)
  scf.if %c {
    scf.yield %c : i1
  }
  return
}

// -----

func.func @f(%i: index) {
  // ERROR: 'scf.index_switch' op has case 1 twice
  scf.index_switch %i case 1 {} case 1 {} default {}
  return
}

// -----

func.func @f(%i: index) {
  // ERROR: 'scf.index_switch' op needs 1 case region(s), but has 0
  "scf.index_switch"(%i) <{cases = array<i64: 1>}> ({ scf.yield }) : (index) -> ()
  return
}

// -----

func.func @f(%i: index) {
  // ERROR: 'scf.for' op needs its region to yield (index), not ()
  %0 = scf.for %k = %i to %i step %i iter_args(%x = %i) -> index {}
  return
}

// -----

func.func @f(%i: index) {
  // ERROR: 2 value(s) are carried, but 1 type(s) given
  %0 = scf.for %k = %i to %i step %i iter_args(%x = %i, %y = %i) -> index {}
  return
}

// -----

func.func @f(%i: index) {
  // ERROR: 'scf.for' op needs its region to take (index), not ()
  "scf.for"(%i, %i, %i) ({ scf.yield }) : (index, index, index) -> ()
  return
}

// -----

func.func @f(%c: i1) {
  // ERROR: 'scf.while' op needs its first region to end with 'scf.condition'
  scf.while : () -> () {
    scf.yield
  } do {
    scf.yield
  }
  return
}

// -----

func.func @f(%c: i1) {
  // ERROR: 'scf.while' op needs its second region to end with 'scf.yield'
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.condition(%c)
  }
  return
}

// -----

func.func @f(%c: i1) {
  // ERROR: 'scf.while' op needs its condition to pass (), not (i1)
  scf.while : () -> () {
    scf.condition(%c) %c : i1
  } do {
    scf.yield
  }
  return
}

// -----

func.func @f(%c: i1) {
  // ERROR: 'scf.while' op needs its second region to yield (i1), not ()
  scf.while (%x = %c) : (i1) -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  return
}

// -----

func.func @f() {
  // ERROR: 'scf.parallel' op needs at least one induction variable
  scf.parallel () = () to () step () {}
  return
}

// -----

func.func @f() {
  %0 = arith.constant 0 : index
  // ERROR: 'scf.parallel' op needs positive steps
  scf.parallel (%k) = (%0) to (%0) step (%0) {}
  return
}

// -----

func.func @f(%i: index) {
  // ERROR: 'scf.parallel' op needs its region to take (index), not (index, index)
  scf.parallel (%j, %k) = (%i) to (%i) step (%i) {}
  return
}

// -----

func.func @f(%i: index) {
  // ERROR: 'scf.parallel' op needs its region to reduce (index), not ()
  %0 = scf.parallel (%k) = (%i) to (%i) step (%i) init (%i) -> index {}
  return
}

// -----

func.func @f(%i: index) {
  %0 = scf.parallel (%k) = (%i) to (%i) step (%i) init (%i) -> index {
    // ERROR: 'scf.reduce' op needs its region to take (index, index), not ()
    scf.reduce(%i : index) {
      scf.reduce.return %i : index
    }
  }
  return
}

// -----

func.func @f() {
  // ERROR: 'scf.forall' op needs its region to take (index), not (index, index)
  scf.forall (%j, %k) in (4) {}
  return
}

// -----

func.func @f() {
  // ERROR: 'scf.forall' op needs 1 loop(s) in its mapping, but has 2
  scf.forall (%k) in (4) {} {mapping = [#gpu.thread<x>, #gpu.thread<y>]}
  return
}

// -----

func.func @f() {
  scf.forall (%k) in (4) {
    // ERROR: 'scf.forall.in_parallel' op can hold only ops that combine results, not 'index.sizeof'
    scf.forall.in_parallel {
      %0 = index.sizeof
    }
  }
  return
}

// -----

func.func @f() {
  // ERROR: 'scf.execute_region' op needs a block in its region 'region'
  scf.execute_region {}
  return
}
