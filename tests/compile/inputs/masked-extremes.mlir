func.func @f(%v: vector<4xf32>, %n: index) {
  %k = vector.create_mask %n : vector<4xi1>
  %r = vector.mask %k { vector.reduction <maxnumf>, %v fastmath<nnan> : vector<4xf32> into f32 } : vector<4xi1> -> f32
  vector.print %r : f32
  return
}
func.func @main() {
  %v = arith.constant dense<[1.0, 7.0, 3.0, 9.0]> : vector<4xf32>
  %n1 = arith.constant 1 : index
  %n2 = arith.constant 2 : index
  %n3 = arith.constant 3 : index
  call @f(%v, %n1) : (vector<4xf32>, index) -> ()
  call @f(%v, %n2) : (vector<4xf32>, index) -> ()
  call @f(%v, %n3) : (vector<4xf32>, index) -> ()
  return
}
