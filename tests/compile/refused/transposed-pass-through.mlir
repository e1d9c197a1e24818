// RUN: compile --emit llvm-ir %s
memref.global "private" @g : memref<2x2xi32> = dense<[[1,2],[4,5]]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %p = arith.constant -1 : i32
  %pt = arith.constant dense<9> : vector<2x2xi32>
  %m = memref.get_global @g : memref<2x2xi32>
  %k = vector.constant_mask [1,2] : vector<2x2xi1>
  %v = vector.mask %k, %pt { vector.transfer_read %m[%c0,%c0], %p {permutation_map = affine_map<(a,b)->(b,a)>} : memref<2x2xi32>, vector<2x2xi32> } : vector<2x2xi1> -> vector<2x2xi32>
  vector.print %v : vector<2x2xi32>
  return
}
