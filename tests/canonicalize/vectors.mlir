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
