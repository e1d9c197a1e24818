// RUN: opt --canonicalize %s

func.func @lanes(%v: vector<2xf32>, %x: f32, %i: index) -> (f32, f32, vector<2xf32>, vector<2xf32>) {
  %set = vector.insert %x, %v[1] : f32 into vector<2xf32>
  %known = vector.extract %set[1] : f32 from vector<2xf32>
  %anywhere = vector.insert %known, %v[%i] : f32 into vector<2xf32>
  %unknown = vector.extract %anywhere[0] : f32 from vector<2xf32>
  %first = vector.extract %v[0] : f32 from vector<2xf32>
  %second = vector.extract %v[1] : f32 from vector<2xf32>
  %same = vector.from_elements %first, %second : vector<2xf32>
  %swapped = vector.from_elements %second, %first : vector<2xf32>
  return %known, %unknown, %same, %swapped : f32, f32, vector<2xf32>, vector<2xf32>
}

func.func @round_trips(%m: vector<2x3x[4]xf32>, %p: vector<[4]xi1>) -> (vector<2x3x[4]xf32>, vector<2x3x[4]xf32>, vector<[4]x2x3xf32>, vector<[4]xi1>) {
  %flat = vector.shape_cast %m : vector<2x3x[4]xf32> to vector<6x[4]xf32>
  %back = vector.shape_cast %flat : vector<6x[4]xf32> to vector<2x3x[4]xf32>
  %turned = vector.transpose %m, [1, 2, 0] : vector<2x3x[4]xf32> to vector<3x[4]x2xf32>
  %undone = vector.transpose %turned, [2, 0, 1] : vector<3x[4]x2xf32> to vector<2x3x[4]xf32>
  %twice = vector.transpose %turned, [1, 2, 0] : vector<3x[4]x2xf32> to vector<[4]x2x3xf32>
  %wide = arm_sve.convert_to_svbool %p : vector<[4]xi1>
  %narrow = arm_sve.convert_from_svbool %wide : vector<[4]xi1>
  return %back, %undone, %twice, %narrow : vector<2x3x[4]xf32>, vector<2x3x[4]xf32>, vector<[4]x2x3xf32>, vector<[4]xi1>
}

func.func @rows(%t: vector<[4]x[4]xi32>, %v: vector<[4]xi32>, %i: index, %j: index) -> (vector<[4]xi32>, vector<[4]xi32>, vector<[4]xi32>, vector<[4]xi32>) {
  %set = vector.insert %v, %t[%i] : vector<[4]xi32> into vector<[4]x[4]xi32>
  %same = vector.extract %set[%i] : vector<[4]xi32> from vector<[4]x[4]xi32>
  %other = vector.extract %set[%j] : vector<[4]xi32> from vector<[4]x[4]xi32>
  %all = vector.broadcast %v : vector<[4]xi32> to vector<[4]x[4]xi32>
  %any = vector.extract %all[%j] : vector<[4]xi32> from vector<[4]x[4]xi32>
  %c7 = arith.constant 7 : i32
  %sevens = vector.broadcast %c7 : i32 to vector<[4]xi32>
  return %same, %other, %any, %sevens : vector<[4]xi32>, vector<[4]xi32>, vector<[4]xi32>, vector<[4]xi32>
}

// Four lanes of a scalable mask are not all of it.
func.func @masks(%n: index) -> (vector<2x[4]xi1>, vector<2x[4]xi1>, vector<2x[4]xi1>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %vscale = vector.vscale
  %side = arith.muli %vscale, %c4 : index
  %none = vector.create_mask %n, %c0 : vector<2x[4]xi1>
  %all = vector.create_mask %c4, %side : vector<2x[4]xi1>
  %some = vector.create_mask %c4, %c4 : vector<2x[4]xi1>
  return %none, %all, %some : vector<2x[4]xi1>, vector<2x[4]xi1>, vector<2x[4]xi1>
}
