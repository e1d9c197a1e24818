// Loops whose counters would wrap around on the step that takes them past their bound.
func.func @turns(%from: index, %below: index, %step: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %any = scf.for %i = %from to %below step %step iter_args(%count = %zero) -> index {
    %next = arith.addi %count, %one : index
    scf.yield %next : index
  }
  %positive = arith.maxsi %from, %zero : index
  %natural = scf.for %i = %positive to %below step %step iter_args(%count = %zero) -> index {
    %next = arith.addi %count, %one : index
    scf.yield %next : index
  }
  %affine = affine.for %i = %from to %below step 4611686018427387904 iter_args(%count = %zero) -> index {
    %next = arith.addi %count, %one : index
    affine.yield %next : index
  }
  %all = vector.from_elements %any, %natural, %affine : vector<3xindex>
  vector.print %all : vector<3xindex>
  return
}

func.func @main() {
  %least = arith.constant -9223372036854775808 : index
  %low = arith.constant -9223372036854775805 : index
  %high = arith.constant 9223372036854775802 : index
  %most = arith.constant 9223372036854775807 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %ten = arith.constant 10 : index
  call @turns(%one, %ten, %most) : (index, index, index) -> ()
  call @turns(%one, %ten, %three) : (index, index, index) -> ()
  call @turns(%high, %most, %three) : (index, index, index) -> ()
  call @turns(%least, %low, %ten) : (index, index, index) -> ()
  call @turns(%least, %most, %most) : (index, index, index) -> ()
  return
}
