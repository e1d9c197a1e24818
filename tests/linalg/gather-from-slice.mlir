// RUN: check --one-shot-bufferize %s
func.func @main() {
  %c0 = arith.constant 0 : index
  %t = arith.constant dense<[[0,1,2,3],[4,5,6,7]]> : tensor<2x4xi32>
  %s = tensor.extract_slice %t[0,0][2,2][1,1] : tensor<2x4xi32> to tensor<2x2xi32>
  %i = arith.constant dense<[0,1,2,3]> : vector<4xindex>
  %k = vector.constant_mask [4] : vector<4xi1>
  %p = arith.constant dense<-1> : vector<4xi32>
  %v = vector.gather %s[%c0,%c0][%i], %k, %p : tensor<2x2xi32>, vector<4xindex>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}
