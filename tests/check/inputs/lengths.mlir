func.func @lanes() -> i32 {
  %c8 = arith.constant 8 : index
  %ones = arith.constant dense<1> : vector<[4]xi32>
  %mask = vector.create_mask %c8 : vector<[4]xi1>
  %count = vector.mask %mask { vector.reduction <add>, %ones : vector<[4]xi32> into i32 } : vector<[4]xi1> -> i32
  return %count : i32
}
