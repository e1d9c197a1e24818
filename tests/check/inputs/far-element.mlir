func.func private @e(memref<100xi32>)
func.func @f(%m: memref<100xi32>) -> i32 {
  %a = affine.load %m[70] : memref<100xi32>
  call @e(%m) : (memref<100xi32>) -> ()
  %b = affine.load %m[70] : memref<100xi32>
  return %a : i32
}
