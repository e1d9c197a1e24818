// RUN: compile %s
func.func @f(%m: memref<8xf32, affine_map<(i) -> (i mod 2, i floordiv 2)>>) {
  return
}
