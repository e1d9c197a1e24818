// RUN: compile %s --target sme --emit llvm-ir -o -
// RUN: compile %s --target sve --emit llvm-ir -o -
func.func private @kernel(index) attributes {arm_streaming}

func.func @pick() -> ((index) -> ()) {
  %kernel = func.constant @kernel : (index) -> ()
  return %kernel : (index) -> ()
}

func.func @apply(%f: (index) -> (), %n: index) {
  func.call_indirect %f(%n) : (index) -> ()
  return
}
