// RUN: compile --target sve --emit llvm-ir %s
// Nothing reaches the text, so it need not be compiled.
func.func private @foreign() {
  acme.begin
  return
}

func.func private @calls_foreign() {
  call @foreign() : () -> ()
  return
}

func.func private @helper(%x: i32) -> i32 {
  return %x : i32
}

func.func @exported(%x: i32) -> i32 {
  %y = call @helper(%x) : (i32) -> i32
  return %y : i32
}
