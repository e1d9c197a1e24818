// RUN: compile %s
func.func @f(%i: index) {
  "toy.beep"(%i) : (index) -> ()
  return
}
