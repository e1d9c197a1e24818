// RUN: compile --emit llvm-ir %s
memref.global "private" @g : memref<8xi32> = dense<[0,1,2,3,4,5,6,7]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %m = memref.get_global @g : memref<8xi32>
  %s = memref.subview %m[0][4][2] : memref<8xi32> to memref<4xi32, strided<[2]>>
  %k = vector.constant_mask [3] : vector<4xi1>
  %p = arith.constant dense<-1> : vector<4xi32>
  %v = vector.maskedload %s[%c0], %k, %p : memref<4xi32, strided<[2]>>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %v : vector<4xi32>
  %w = vector.expandload %s[%c0], %k, %p : memref<4xi32, strided<[2]>>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %w : vector<4xi32>
  %x = affine.vector_load %s[0] : memref<4xi32, strided<[2]>>, vector<4xi32>
  vector.print %x : vector<4xi32>
  return
}
