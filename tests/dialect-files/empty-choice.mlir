// An empty region that is chosen does nothing: the result is 1.
// RUN: run --dialect inputs/toy.ops %s

func.func @main() -> index {
  %true = arith.constant true
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %slot = toy.var : <index>
  toy.set %slot = %c1 : <index>
  "toy.when"(%true) ({}, {
    toy.set %slot = %c7 : <index>
    toy.end
  }) : (i1) -> ()
  %result = toy.get %slot : <index>
  return %result : index
}
