// RUN: opt --arm-sme-outer-product-fusion %s
// RUN: opt --arm-sme-outer-product-fusion=target=sme %s

// Without fast-math flags, floats stay apart.
func.func @halves(%a: vector<[4]xf16>, %b: vector<[4]xf16>, %m: vector<[4]xi1>, %n: vector<[4]xi1>) -> vector<[4]x[4]xf32> {
  %x = arith.extf %a : vector<[4]xf16> to vector<[4]xf32>
  %y = arith.extf %b : vector<[4]xf16> to vector<[4]xf32>
  %p = arm_sme.outerproduct %x, %y kind<sub> masks(%m, %n) : vector<[4]xf32>, vector<[4]xf32>
  %q = arm_sme.outerproduct %y, %x kind<sub> acc(%p) masks(%n, %m) : vector<[4]xf32>, vector<[4]xf32>
  return %q : vector<[4]x[4]xf32>
}

// This needs SME2.
func.func @shorts(%a: vector<[4]xi16>) -> vector<[4]x[4]xi32> {
  %x = arith.extui %a : vector<[4]xi16> to vector<[4]xi32>
  %p = arm_sme.outerproduct %x, %x : vector<[4]xi32>, vector<[4]xi32>
  %q = arm_sme.outerproduct %x, %x acc(%p) : vector<[4]xi32>, vector<[4]xi32>
  return %q : vector<[4]x[4]xi32>
}

// For a real target, zeros make up the other three products.
func.func @one_of_four(%a: vector<[4]xi8>) -> vector<[4]x[4]xi32> {
  %x = arith.extsi %a : vector<[4]xi8> to vector<[4]xi32>
  %y = arith.extui %a : vector<[4]xi8> to vector<[4]xi32>
  %p = arm_sme.outerproduct %x, %y : vector<[4]xi32>, vector<[4]xi32>
  return %p : vector<[4]x[4]xi32>
}

func.func @first_is_needed(%a: vector<[4]xbf16>) -> (vector<[4]x[4]xf32>, vector<[4]x[4]xf32>) {
  %x = arith.extf %a : vector<[4]xbf16> to vector<[4]xf32>
  %p = arm_sme.outerproduct %x, %x : vector<[4]xf32>, vector<[4]xf32>
  %q = arm_sme.outerproduct %x, %x acc(%p) : vector<[4]xf32>, vector<[4]xf32>
  return %p, %q : vector<[4]x[4]xf32>, vector<[4]x[4]xf32>
}
