// The interpreter stops where tensors do not fit each other.
// RUN: run --entry slice %s
// RUN: run --entry cast %s
// RUN: run --entry product %s
// Tensors that nothing refers to are freed, so this needs far less than the 16 MB that it makes.
// RUN: run --entry updates --max-memory 4M %s

func.func @slice() {
  %c3 = arith.constant 3 : index
  %t = arith.constant dense<1> : tensor<4xi32>
  %s = tensor.extract_slice %t[%c3] [2] [1] : tensor<4xi32> to tensor<2xi32>
  return
}

func.func @cast() {
  %c3 = arith.constant 3 : index
  %t = tensor.empty(%c3) : tensor<?xi32>
  %s = tensor.cast %t : tensor<?xi32> to tensor<4xi32>
  return
}

func.func @product() {
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i32
  %long = arith.constant dense<1> : tensor<4xi32>
  %short = tensor.splat %one[%c3] : tensor<?xi32>
  %zero = arith.constant dense<0> : tensor<i32>
  %r = linalg.dot ins(%long, %short : tensor<4xi32>, tensor<?xi32>) outs(%zero : tensor<i32>) -> tensor<i32>
  return
}

func.func @updates() -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %count = arith.constant 2000 : index
  %size = arith.constant 1000 : index
  %start = tensor.splat %c0[%size] : tensor<?xindex>
  %r = scf.for %i = %c0 to %count step %c1 iter_args(%t = %start) -> tensor<?xindex> {
    %at = arith.remui %i, %size : index
    %next = tensor.insert %i into %t[%at] : tensor<?xindex>
    scf.yield %next : tensor<?xindex>
  }
  %new = tensor.extract %r[%c7] : tensor<?xindex>
  %old = tensor.extract %start[%c7] : tensor<?xindex>
  %sum = arith.addi %new, %old : index
  return %sum : index
}
