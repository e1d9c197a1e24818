// RUN: compile %s --target sme --emit llvm-ir -o -
func.func private @outside(vector<[4]xf32>)

func.func @f(%v: vector<[4]xf32>) {
  call @outside(%v) : (vector<[4]xf32>) -> ()
  return
}
