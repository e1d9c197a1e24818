// RUN: check %s --mem2reg
// RUN: check %s --mem2reg --function opaqe
// RUN: check %s
// RUN: check %s %s --mem2reg

func.func @opaque() {
  %unused = memref.alloca() : memref<i32>
  "other.op"() : () -> ()
  return
}

func.func @handles(%t: !other.handle) {
  %unused = memref.alloca() : memref<i32>
  return
}

func.func @undefined(%x: i32) -> i32 {
  %unused = memref.alloca() : memref<i32>
  %zero = arith.constant 0 : i32
  %q = arith.divsi %x, %zero : i32
  return %q : i32
}
