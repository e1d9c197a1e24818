// ROUNDTRIP
// The name on the next line is no operand of the print.
module {
  func.func @f() {
    vector.print
    %c0 = arith.constant 0 : index
    return
  }
}
