// RUN: check --linalg-to-kernels=target=sme --svl 128 --function main %s
// A transposed convolution: out[i + k] += x[i, c] * w[c, k]
func.func @main() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %z = arith.constant 0.0 : f32
  %x = memref.alloc() : memref<4x2xf32>
  %w = memref.alloc() : memref<2x3xf32>
  %o = memref.alloc() : memref<6xf32>
  linalg.fill ins(%z : f32) outs(%o : memref<6xf32>)
  linalg.fill ins(%one : f32) outs(%x : memref<4x2xf32>)
  linalg.fill ins(%one : f32) outs(%w : memref<2x3xf32>)
  linalg.generic {indexing_maps = [affine_map<(i,k,c)->(i,c)>, affine_map<(i,k,c)->(c,k)>, affine_map<(i,k,c)->(i+k)>], iterator_types = ["parallel","parallel","reduction"]} ins(%x, %w : memref<4x2xf32>, memref<2x3xf32>) outs(%o : memref<6xf32>) {
  ^bb0(%a: f32, %b: f32, %s: f32):
    %p = arith.mulf %a, %b : f32
    %t = arith.addf %s, %p : f32
    linalg.yield %t : f32
  }
  %v = vector.load %o[%c0] : memref<6xf32>, vector<6xf32>
  vector.print %v : vector<6xf32>
  return
}
