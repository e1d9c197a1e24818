// RUN: opt --arm-sme-vector-legalization --canonicalize --cse %s
// RUN: opt --arm-sme-vector-legalization --arm-sme-pass-in-memory --canonicalize --cse %s
func.func private @next(vector<[4]x[8]xf32>, index) -> vector<[4]x[8]xf32>

func.func @two_tiles(%a: vector<[4]xf32>, %b: vector<[8]xf32>, %n: index, %out: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant dense<0.0> : vector<[4]x[8]xf32>
  %mask = vector.create_mask %n, %n : vector<[4]x[8]xi1>
  %sum = scf.for %k = %c0 to %n step %c1 iter_args(%acc = %zero) -> vector<[4]x[8]xf32> {
    %new = vector.mask %mask { vector.outerproduct %a, %b, %acc : vector<[4]xf32>, vector<[8]xf32> } : vector<[4]x[8]xi1> -> vector<[4]x[8]xf32>
    scf.yield %new : vector<[4]x[8]xf32>
  }
  %last = call @next(%sum, %n) : (vector<[4]x[8]xf32>, index) -> vector<[4]x[8]xf32>
  vector.transfer_write %last, %out[%c0, %c0] {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<[4]x[8]xf32>, memref<?x?xf32>
  return
}

// NO-CHECK: splitting changes the arguments of the declared function that it calls.
