// RUN: opt --cse %s

func.func @commuted(%x: i32, %y: i32) -> (i32, i32, i32, i32, i32) {
  %a = arith.addi %x, %y : i32
  %b = arith.addi %y, %x : i32
  %flagged = arith.addi %x, %y overflow<nsw> : i32
  %c = arith.subi %x, %y : i32
  %d = arith.subi %y, %x : i32
  %unused = arith.muli %x, %x : i32
  return %a, %b, %flagged, %c, %d : i32, i32, i32, i32, i32
}

// Only an op that dominates can stand for another.
func.func @regions(%c: i1, %x: i32) -> (i32, i32, i32) {
  %outer = arith.muli %x, %x : i32
  %r:2 = scf.if %c -> (i32, i32) {
    %a = arith.muli %x, %x : i32
    %b = arith.addi %x, %x : i32
    scf.yield %a, %b : i32, i32
  } else {
    %b = arith.addi %x, %x : i32
    scf.yield %b, %b : i32, i32
  }
  %after = arith.addi %x, %x : i32
  return %r#0, %r#1, %after : i32, i32, i32
}

func.func @blocks(%c: i1, %x: i32) -> (i32, i32) {
  %a = arith.muli %x, %x : i32
  cf.cond_br %c, ^side, ^join(%a : i32)
^side:
  %b = arith.addi %x, %x : i32
  cf.br ^join(%b : i32)
^join(%merged: i32):
  %d = arith.addi %x, %x : i32
  %e = arith.muli %x, %x : i32
  %f = arith.subi %d, %e : i32
  return %merged, %f : i32, i32
}

// An unknown op may isolate its regions, and may do anything.
func.func @unknown() -> (i32, i32, i32) {
  %one = arith.constant 1 : i32
  "test.region"() ({
    %again = arith.constant 1 : i32
    "test.use"(%again) : (i32) -> ()
  }) : () -> ()
  %a = "test.make"() : () -> i32
  %b = "test.make"() : () -> i32
  return %one, %a, %b : i32, i32, i32
}
