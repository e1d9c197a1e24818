// The call would pass its arguments in other registers than the function expects.
// RUN: compile %s --emit llvm-ir
func.func private @fast(i32) attributes {CConv = #llvm.cconv<fastcc>}
func.func private @other(i32)

func.func @f(%x: i32, %which: i1) {
  %fast = func.constant @fast : (i32) -> ()
  %other = func.constant @other : (i32) -> ()
  %pointer = arith.select %which, %fast, %other : (i32) -> ()
  func.call_indirect %pointer(%x) : (i32) -> ()
  return
}
