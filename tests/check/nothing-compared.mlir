// RUN: check %s --mem2reg
// RUN: check %s --mem2reg --function opaqe
// RUN: check %s
// RUN: check %s %s --mem2reg

func.func @opaque() {
  "other.op"() : () -> ()
  return
}

func.func @handles(%t: !other.handle) {
  return
}

func.func @undefined(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %q = arith.divsi %x, %zero : i32
  return %q : i32
}
