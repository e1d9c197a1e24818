// RUN: opt %s --form-multi-vector-loads

func.func @formed(%m: memref<?xf32>, %i: index, %n: index) -> (vector<[16]xf32>, vector<[8]xf32>) {
  %four = vector.load %m[%i] : memref<?xf32>, vector<[16]xf32>
  %mask = vector.create_mask %n : vector<[8]xi1>
  %zero = arith.constant dense<0.0> : vector<[8]xf32>
  %two = vector.maskedload %m[%i], %mask, %zero : memref<?xf32>, vector<[8]xi1>, vector<[8]xf32> into vector<[8]xf32>
  return %four, %two : vector<[16]xf32>, vector<[8]xf32>
}

// One register, a mask that is no count, and lanes that are not zeroed.
func.func @left(%m: memref<?xf32>, %i: index, %any: vector<[8]xi1>) {
  %one = vector.load %m[%i] : memref<?xf32>, vector<[4]xf32>
  %zero = arith.constant dense<0.0> : vector<[8]xf32>
  %a = vector.maskedload %m[%i], %any, %zero : memref<?xf32>, vector<[8]xi1>, vector<[8]xf32> into vector<[8]xf32>
  %mask = vector.create_mask %i : vector<[8]xi1>
  %minus = arith.constant dense<-0.0> : vector<[8]xf32>
  %b = vector.maskedload %m[%i], %mask, %minus : memref<?xf32>, vector<[8]xi1>, vector<[8]xf32> into vector<[8]xf32>
  return
}
