// The ops of arith and math that LLVM has no instruction for, on operands that cannot be folded.
func.func @integers(%a: vector<2x4xi32>, %b: vector<2x4xi32>) {
  %0 = arith.ceildivsi %a, %b : vector<2x4xi32>
  %1 = arith.floordivsi %a, %b : vector<2x4xi32>
  %2 = arith.ceildivui %a, %b : vector<2x4xi32>
  %3 = math.ipowi %a, %b : vector<2x4xi32>
  %4:2 = arith.mulsi_extended %a, %b : vector<2x4xi32>
  %5:2 = arith.mului_extended %a, %b : vector<2x4xi32>
  %6:2 = arith.addui_extended %a, %b : vector<2x4xi32>, vector<2x4xi1>
  vector.print %0 : vector<2x4xi32>
  vector.print %1 : vector<2x4xi32>
  vector.print %2 : vector<2x4xi32>
  vector.print %3 : vector<2x4xi32>
  vector.print %4#1 : vector<2x4xi32>
  vector.print %5#1 : vector<2x4xi32>
  vector.print %6#1 : vector<2x4xi1>
  return
}

func.func @floats(%x: vector<[2]xf32>, %power: vector<[2]xi32>) {
  %0 = math.erf %x : vector<[2]xf32>
  %1 = math.exp %x : vector<[2]xf32>
  %2 = math.rsqrt %1 : vector<[2]xf32>
  %3 = math.fpowi %x, %power : vector<[2]xf32>, vector<[2]xi32>
  %4 = math.clampf %x to [%0, %2] : vector<[2]xf32>
  %5 = vector.reduction <mul>, %x : vector<[2]xf32> into f32
  vector.print %0 : vector<[2]xf32>
  vector.print %2 : vector<[2]xf32>
  vector.print %3 : vector<[2]xf32>
  vector.print %4 : vector<[2]xf32>
  vector.print %5 : f32
  return
}

func.func @edges(%x: vector<6xf32>) {
  %0 = math.isnormal %x : vector<6xf32>
  %1 = math.isinf %x : vector<6xf32>
  %2 = math.isfinite %x : vector<6xf32>
  %3 = arith.truncf %x downward : vector<6xf32> to vector<6xf16>
  %4 = arith.truncf %x upward : vector<6xf32> to vector<6xf16>
  %5 = arith.truncf %x toward_zero : vector<6xf32> to vector<6xbf16>
  vector.print %0 : vector<6xi1>
  vector.print %1 : vector<6xi1>
  vector.print %2 : vector<6xi1>
  vector.print %3 : vector<6xf16>
  vector.print %4 : vector<6xf16>
  vector.print %5 : vector<6xbf16>
  return
}

func.func @wide(%x: i128, %y: ui8) {
  %square = arith.muli %x, %x : i128
  %cube = arith.muli %square, %x : i128
  vector.print %cube : i128
  vector.print %y : ui8
  return
}

func.func @main() {
  %a = arith.constant dense<[[7, -7, 7, -7], [-1, 1, 6, -2147483648]]> : vector<2x4xi32>
  %b = arith.constant dense<[[2, 2, -2, -2], [-3, -5, 3, 3]]> : vector<2x4xi32>
  func.call @integers(%a, %b) : (vector<2x4xi32>, vector<2x4xi32>) -> ()
  %steps = vector.step : vector<[2]xindex>
  %powers = arith.index_cast %steps : vector<[2]xindex> to vector<[2]xi32>
  %whole = arith.sitofp %powers : vector<[2]xi32> to vector<[2]xf32>
  %shift = arith.constant dense<1.5> : vector<[2]xf32>
  %x = arith.subf %whole, %shift : vector<[2]xf32>
  func.call @floats(%x, %powers) : (vector<[2]xf32>, vector<[2]xi32>) -> ()
  %edges = arith.constant dense<[0.1, -0.1, 1.0e-40, -1.0e-40, 1.0e+10, 0x7F800000]> : vector<6xf32>
  func.call @edges(%edges) : (vector<6xf32>) -> ()
  %large = arith.constant -1000000000001 : i128
  %byte = arith.constant -56 : i8
  %unsigned = builtin.unrealized_conversion_cast %byte : i8 to ui8
  func.call @wide(%large, %unsigned) : (i128, ui8) -> ()
  return
}
