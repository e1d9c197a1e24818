// RUN: run %s
// RUN: run --entry other %s
// RUN: compile --target host --emit llvm-ir %s
// Only what needs an op that is kept as text fails.
acme.global @unused = 3

func.func @main() {
  %one = arith.constant 1 : i32
  vector.print %one : i32
  return
}

func.func @other() {
  %token = acme.begin
  acme.end %token
  return
}
