// RUN: opt %s
// A line that is seen twice becomes a pattern for the next.
#s = @f
func.func @t() {
  "x.op"() {a = #s, b = [@f]} : () -> ()
  "x.op"() {a = #s, b = [@f]} : () -> ()
  "x.op"() {a = #s, b = [@g]} : () -> ()
  "x.end"() : () -> ()
}
func.func @caret(%a: !foo.poly<x^2>) {
  "x.op"(%a) : (!foo.poly<x^2>) -> ()
  "x.op"(%a) : (!foo.poly<x^2>) -> ()
  "x.op"(%a) : (!foo.poly<x^2>) -> ()
  func.return
}
// Enough text must follow a line for it to be remembered. // Enough text must follow a line for it to be remembered. 
