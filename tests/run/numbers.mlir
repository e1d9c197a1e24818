// RUN: run %s
// The output is what mlir-runner prints.

func.func @main() {
  %seven = arith.constant -7 : i32
  %two = arith.constant 2 : i32
  %0 = arith.divsi %seven, %two : i32
  %1 = arith.remsi %seven, %two : i32
  %2 = arith.shrui %seven, %two : i32
  %3 = arith.maxui %seven, %two : i32
  %low, %high = arith.mului_extended %seven, %seven : i32
  %4 = math.ctlz %two : i32
  %5 = math.absi %seven : i32
  %ints = vector.from_elements %0, %1, %2, %3, %low, %high, %4, %5 : vector<8xi32>
  vector.print %ints : vector<8xi32>

  %wide = arith.extui %seven : i32 to i200
  %square = arith.muli %wide, %wide : i200
  %fourth = arith.muli %square, %square : i200
  %by = arith.constant 90 : i200
  %top = arith.shrui %fourth, %by : i200
  %narrow = arith.trunci %top : i200 to i64
  vector.print %narrow : i64
  %approximate = arith.uitofp %fourth : i200 to f64
  vector.print %approximate : f64

  %less = arith.cmpi slt, %seven, %two : i32
  vector.print %less : i1
  %index = arith.index_cast %seven : i32 to index
  vector.print %index : index
  %quotient = affine.apply affine_map<(d0) -> (d0 floordiv 2 + d0 ceildiv 2 * 10 + d0 mod 4 * 100)>(%index)
  vector.print %quotient : index

  %floats = arith.constant dense<[[0.1, 2.5, -0.0], [1.0e20, 123456.7, 1.0e-5]]> : vector<2x3xf32>
  vector.print %floats : vector<2x3xf32>
  %row = vector.extract %floats[0] : vector<3xf32> from vector<2x3xf32>
  %roots = math.sqrt %row : vector<3xf32>
  vector.print %roots : vector<3xf32>
  %rounded = math.round %row : vector<3xf32>
  %whole = arith.fptosi %rounded : vector<3xf32> to vector<3xi8>
  vector.print %whole : vector<3xi8>
  %half = arith.truncf %row : vector<3xf32> to vector<3xf16>
  %back = arith.extf %half : vector<3xf16> to vector<3xf64>
  %negated = arith.negf %back : vector<3xf64>
  vector.print %negated : vector<3xf64>
  %spread = vector.broadcast %row : vector<3xf32> to vector<2x3xf32>
  %above = arith.cmpf ogt, %floats, %spread : vector<2x3xf32>
  vector.print %above : vector<2x3xi1>
  vector.print str "done\n"
  return
}
