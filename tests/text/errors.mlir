func.func @misspelt(%x: i32) {
  // ERROR: there is no op 'arith.adi'; did you mean 'arith.addi'?
  %y = arith.adi %x, %x : i32
  return
}
// -----
acme.func @misspelt_inside(%x: i32) {
  // ERROR: there is no op 'arith.adi'
  %y = arith.adi %x, %x : i32
}
// -----
func.func @two_types() -> i64 {
  %x = acme.make
  %y = arith.addi %x, %x : i32
  // ERROR: %x is used as i64, but it is i32
  return %x : i64
}
// -----
func.func @third_of_two() {
  %pair:2 = acme.make
  // ERROR: %pair stands for only 2 value(s)
  acme.use %pair#2
  return
}
// -----
func.func @no_such_block() {
  // ERROR: ^away is not defined in this region
  acme.br ^away
}
// -----
// ERROR: this op does not end
acme.func @open() {
// -----
// ERROR: this bracket closes nothing
acme.op (1]
// -----
// ERROR: the alias '#nowhere' is not defined
acme.op #nowhere
// -----
// ERROR: too many results
%all:4000000000 = acme.make
