// RUN: compile %s --target sme --emit llvm-ir -o -
func.func private @setArmSVLBits(i32)

func.func @f(%m: memref<?xf32>, %i: index, %bits: i32) {
  %v = vector.load %m[%i] : memref<?xf32>, vector<[4]xf32>
  call @setArmSVLBits(%bits) : (i32) -> ()
  vector.store %v, %m[%i] : memref<?xf32>, vector<[4]xf32>
  return
}
