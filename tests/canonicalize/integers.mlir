// RUN: opt --canonicalize %s

func.func @wraps() -> (i8, i8, i8, i8, i128, vector<2xi8>) {
  %max = arith.constant 127 : i8
  %two = arith.constant 2 : i8
  %minus7 = arith.constant -7 : i8
  %sum = arith.addi %max, %two : i8
  %floor = arith.floordivsi %minus7, %two : i8
  %ceil = arith.ceildivsi %minus7, %two : i8
  %shifted = arith.shrui %minus7, %two : i8
  %wide = arith.extsi %minus7 : i8 to i128
  %lanes = arith.constant dense<[100, -3]> : vector<2xi8>
  %splat = arith.constant dense<3> : vector<2xi8>
  %product = arith.muli %lanes, %splat : vector<2xi8>
  return %sum, %floor, %ceil, %shifted, %wide, %product : i8, i8, i8, i8, i128, vector<2xi8>
}

func.func @poison_and_undefined_stay() -> (i8, i8, i8, i8, i8, i4) {
  %min = arith.constant -128 : i8
  %minus1 = arith.constant -1 : i8
  %zero = arith.constant 0 : i8
  %eight = arith.constant 8 : i8
  %a = arith.addi %min, %minus1 overflow<nsw> : i8
  %b = arith.divsi %min, %minus1 : i8
  %c = arith.remui %min, %zero : i8
  %d = arith.shli %minus1, %eight : i8
  %e = arith.divui %minus1, %eight exact : i8
  %f = arith.trunci %eight overflow<nsw> : i8 to i4
  return %a, %b, %c, %d, %e, %f : i8, i8, i8, i8, i8, i4
}

// Only the product is the same with 32 and with 64 bits.
func.func @width_of_index(%x: i64) -> (index, index, i64, i64) {
  %minus1 = index.constant -1
  %three = index.constant 3
  %product = index.mul %minus1, %three
  %shifted = index.shru %minus1, %three
  %widened = arith.index_castui %minus1 : index to i64
  %there = arith.index_cast %x : i64 to index
  %back = arith.index_cast %there : index to i64
  return %product, %shifted, %widened, %back : index, index, i64, i64
}

func.func @identities(%x: i32, %y: i32, %c: i1) -> (i32, i32, i32, i32, i1, i1, i32) {
  %zero = arith.constant 0 : i32
  %a = arith.addi %zero, %x : i32
  %negated = arith.subi %zero, %a : i32
  %sum = arith.addi %a, %y : i32
  %b = arith.subi %sum, %x : i32
  %d = arith.xori %x, %a : i32
  %le = arith.cmpi ule, %x, %a : i32
  %wide = arith.extui %c : i1 to i32
  %test = arith.cmpi ne, %wide, %zero : i32
  %there = arith.index_cast %x : i32 to index
  %back = arith.index_cast %there : index to i32
  %chosen = arith.select %le, %back, %y : i32
  return %a, %negated, %b, %d, %le, %test, %chosen : i32, i32, i32, i32, i1, i1, i32
}
