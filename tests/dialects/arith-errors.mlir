func.func @f() {
  // ERROR: 'arith.constant' op needs a signless integer type, not si32
  %0 = arith.constant 1 : si32
  return
}

// -----

func.func @f() {
  // ERROR: 'arith.constant' op needs an integer, a float or elements as its value
  %0 = arith.constant "one" : i32
  return
}

// -----

func.func @f() {
  // ERROR: 'arith.constant' op needs one value for all the elements of a scalable vector
  %0 = arith.constant dense<[1, 2]> : vector<[2]xi32>
  return
}

// -----

func.func @f(%c: tensor<?xi1>, %t: tensor<4xf32>) {
  // ERROR: 'arith.select' op needs a condition of i1 or tensor<4xi1>, not tensor<?xi1>
  %0 = arith.select %c, %t, %t : tensor<?xi1>, tensor<4xf32>
  return
}

// -----

func.func @f(%a: i32) {
  // ERROR: 'arith.extsi' op must cast i32 to a wider type, not i32
  %0 = arith.extsi %a : i32 to i32
  return
}

// -----

func.func @f(%a: f16) {
  // ERROR: 'arith.truncf' op must cast f16 to a narrower type, not bf16
  %0 = arith.truncf %a : f16 to bf16
  return
}

// -----

func.func @f(%a: f32) {
  // ERROR: 'arith.bitcast' op must cast f32 to a type of the same width, not i64
  %0 = arith.bitcast %a : f32 to i64
  return
}

// -----

func.func @f(%a: i32) {
  // ERROR: 'arith.index_cast' op must cast between index and an integer type
  %0 = arith.index_cast %a : i32 to i64
  return
}

// -----

func.func @f(%a: index) {
  // ERROR: 'index.casts' op must cast between index and an integer type
  %0 = index.casts %a : index to index
  return
}

// -----

func.func @f(%t: tensor<?xi8>) {
  // ERROR: 'arith.extui' op can change only the element type, not tensor<?xi8> to tensor<4xi16>
  %0 = arith.extui %t : tensor<?xi8> to tensor<4xi16>
  return
}

// -----

func.func @f(%m: memref<4xi32>) {
  // ERROR: 'arith.index_cast' op can change only the element type, not memref<4xi32> to index
  %0 = arith.index_cast %m : memref<4xi32> to index
  return
}

// -----

func.func @f(%a: i32) {
  // ERROR: 'less' has no meaning here; expected one of: eq, ne, slt, sle, sgt, sge, ult, ule, ugt, uge
  %0 = arith.cmpi less, %a, %a : i32
  return
}

// -----

func.func @f(%a: i32) {
  // ERROR: 'math.sqrt' op operand 'operand' must be float_like, not i32
  %0 = math.sqrt %a : i32
  return
}

// -----

func.func @f(%a: i32) {
  // ERROR: 'builtin.unrealized_conversion_cast' op needs at least one result
  "builtin.unrealized_conversion_cast"(%a) : (i32) -> ()
  return
}

// -----

func.func @f(%v: vector<2xf32>, %n: i32) {
  // ERROR: 'math.fpowi' op needs a power of the same shape as its base
  %0 = math.fpowi %v, %n : vector<2xf32>, i32
  return
}
