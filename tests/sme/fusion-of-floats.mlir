// RUN: opt --arm-sme-outer-product-fusion %s

func.func @fused(%a: vector<[4]xf16>, %b: vector<[4]xf16>, %m: vector<[4]xi1>, %n: vector<[4]xi1>) -> vector<[4]x[4]xf32> {
  %x = arith.extf %a fastmath<contract> : vector<[4]xf16> to vector<[4]xf32>
  %y = arith.extf %b fastmath<contract> : vector<[4]xf16> to vector<[4]xf32>
  %p = arm_sme.outerproduct %x, %y masks(%m, %n) : vector<[4]xf32>, vector<[4]xf32>
  %q = arm_sme.outerproduct %y, %x acc(%p) masks(%m, %n) : vector<[4]xf32>, vector<[4]xf32>
  return %q : vector<[4]x[4]xf32>
}

// A lane that is off in only one product would turn an infinity into NaN.
func.func @other_masks(%a: vector<[4]xf16>, %b: vector<[4]xf16>, %m: vector<[4]xi1>, %n: vector<[4]xi1>) -> vector<[4]x[4]xf32> {
  %x = arith.extf %a fastmath<contract> : vector<[4]xf16> to vector<[4]xf32>
  %y = arith.extf %b fastmath<contract> : vector<[4]xf16> to vector<[4]xf32>
  %p = arm_sme.outerproduct %x, %y masks(%m, %n) : vector<[4]xf32>, vector<[4]xf32>
  %q = arm_sme.outerproduct %y, %x acc(%p) masks(%n, %m) : vector<[4]xf32>, vector<[4]xf32>
  return %q : vector<[4]x[4]xf32>
}

// The instruction for bf16 also takes subnormal numbers for zero.
func.func @exact_bf16(%a: vector<[4]xbf16>, %b: vector<[4]xbf16>, %m: vector<[4]xi1>, %n: vector<[4]xi1>) -> vector<[4]x[4]xf32> {
  %x = arith.extf %a fastmath<contract> : vector<[4]xbf16> to vector<[4]xf32>
  %y = arith.extf %b fastmath<contract> : vector<[4]xbf16> to vector<[4]xf32>
  %p = arm_sme.outerproduct %x, %y masks(%m, %n) : vector<[4]xf32>, vector<[4]xf32>
  %q = arm_sme.outerproduct %y, %x acc(%p) masks(%m, %n) : vector<[4]xf32>, vector<[4]xf32>
  return %q : vector<[4]x[4]xf32>
}

func.func @approximate_bf16(%a: vector<[4]xbf16>, %b: vector<[4]xbf16>, %m: vector<[4]xi1>, %n: vector<[4]xi1>) -> vector<[4]x[4]xf32> {
  %x = arith.extf %a fastmath<contract,afn> : vector<[4]xbf16> to vector<[4]xf32>
  %y = arith.extf %b fastmath<contract,afn> : vector<[4]xbf16> to vector<[4]xf32>
  %p = arm_sme.outerproduct %x, %y masks(%m, %n) : vector<[4]xf32>, vector<[4]xf32>
  %q = arm_sme.outerproduct %y, %x acc(%p) masks(%m, %n) : vector<[4]xf32>, vector<[4]xf32>
  return %q : vector<[4]x[4]xf32>
}
// NO-CHECK: the flags allow a fused product to round differently
