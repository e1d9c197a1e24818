// RUN: run %s
// The expected values are those of C's <complex.h>, to the digits that are printed.
func.func @show(%z: complex<f64>) {
  %re = complex.re %z : complex<f64>
  %im = complex.im %z : complex<f64>
  %parts = vector.from_elements %re, %im : vector<2xf64>
  vector.print %parts : vector<2xf64>
  return
}

func.func @functions(%z: complex<f64>) {
  %abs = complex.abs %z : complex<f64>
  vector.print %abs : f64
  %angle = complex.angle %z : complex<f64>
  vector.print %angle : f64
  %conj = complex.conj %z : complex<f64>
  call @show(%conj) : (complex<f64>) -> ()
  %neg = complex.neg %z : complex<f64>
  call @show(%neg) : (complex<f64>) -> ()
  %sign = complex.sign %z : complex<f64>
  call @show(%sign) : (complex<f64>) -> ()
  %sqrt = complex.sqrt %z : complex<f64>
  call @show(%sqrt) : (complex<f64>) -> ()
  %rsqrt = complex.rsqrt %z : complex<f64>
  call @show(%rsqrt) : (complex<f64>) -> ()
  %exp = complex.exp %z : complex<f64>
  call @show(%exp) : (complex<f64>) -> ()
  %expm1 = complex.expm1 %z : complex<f64>
  call @show(%expm1) : (complex<f64>) -> ()
  %log = complex.log %z : complex<f64>
  call @show(%log) : (complex<f64>) -> ()
  %log1p = complex.log1p %z : complex<f64>
  call @show(%log1p) : (complex<f64>) -> ()
  %sin = complex.sin %z : complex<f64>
  call @show(%sin) : (complex<f64>) -> ()
  %cos = complex.cos %z : complex<f64>
  call @show(%cos) : (complex<f64>) -> ()
  %tan = complex.tan %z : complex<f64>
  call @show(%tan) : (complex<f64>) -> ()
  %tanh = complex.tanh %z : complex<f64>
  call @show(%tanh) : (complex<f64>) -> ()
  return
}

func.func @operators(%z: complex<f64>, %w: complex<f64>) {
  %add = complex.add %z, %w : complex<f64>
  call @show(%add) : (complex<f64>) -> ()
  %sub = complex.sub %z, %w : complex<f64>
  call @show(%sub) : (complex<f64>) -> ()
  %mul = complex.mul %z, %w : complex<f64>
  call @show(%mul) : (complex<f64>) -> ()
  %div = complex.div %z, %w : complex<f64>
  call @show(%div) : (complex<f64>) -> ()
  %pow = complex.pow %z, %w : complex<f64>
  call @show(%pow) : (complex<f64>) -> ()
  %atan2 = complex.atan2 %z, %w : complex<f64>
  call @show(%atan2) : (complex<f64>) -> ()
  %same = complex.eq %z, %w : complex<f64>
  %other = complex.neq %z, %w : complex<f64>
  vector.print %same : i1
  vector.print %other : i1
  return
}

func.func @main() {
  %z = complex.constant [3.0, 4.0] : complex<f64>
  %w = complex.constant [-0.25, -0.125] : complex<f64>
  call @functions(%z) : (complex<f64>) -> ()
  call @functions(%w) : (complex<f64>) -> ()
  call @operators(%z, %w) : (complex<f64>, complex<f64>) -> ()

  // Squares that would overflow, a cut, and limits.
  %huge = complex.constant [3.0e300, 4.0e300] : complex<f64>
  %cut = complex.constant [-4.0, -0.0] : complex<f64>
  %zero = complex.constant [0.0, 0.0] : complex<f64>
  %tiny = complex.constant [1.0e-20, 1.0e-20] : complex<f64>
  %far = complex.constant [1000.0, 0.0] : complex<f64>
  %length = complex.abs %huge : complex<f64>
  vector.print %length : f64
  %r0 = complex.div %huge, %huge : complex<f64>
  call @show(%r0) : (complex<f64>) -> ()
  %r1 = complex.log %huge : complex<f64>
  call @show(%r1) : (complex<f64>) -> ()
  %r2 = complex.sqrt %cut : complex<f64>
  call @show(%r2) : (complex<f64>) -> ()
  %r3 = complex.sqrt %zero : complex<f64>
  call @show(%r3) : (complex<f64>) -> ()
  %r4 = complex.div %z, %zero : complex<f64>
  call @show(%r4) : (complex<f64>) -> ()
  %r5 = complex.pow %zero, %zero : complex<f64>
  call @show(%r5) : (complex<f64>) -> ()
  %r6 = complex.pow %zero, %z : complex<f64>
  call @show(%r6) : (complex<f64>) -> ()
  %r7 = complex.log1p %tiny : complex<f64>
  call @show(%r7) : (complex<f64>) -> ()
  %r8 = complex.expm1 %tiny : complex<f64>
  call @show(%r8) : (complex<f64>) -> ()
  %r9 = complex.exp %far : complex<f64>
  call @show(%r9) : (complex<f64>) -> ()
  %r10 = complex.tanh %far : complex<f64>
  call @show(%r10) : (complex<f64>) -> ()
  %r11 = complex.sign %zero : complex<f64>
  call @show(%r11) : (complex<f64>) -> ()

  // Single precision, in memory and as bits.
  %slot = memref.alloc() : memref<2xcomplex<f32>>
  %one = arith.constant 1 : index
  %three = arith.constant -3 : i32
  %small = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  memref.store %small, %slot[%one] : memref<2xcomplex<f32>>
  %loaded = memref.load %slot[%one] : memref<2xcomplex<f32>>
  %bits = complex.bitcast %loaded : complex<f32> to i64
  vector.print %bits : i64
  %back = complex.bitcast %bits : i64 to complex<f32>
  %cube = complex.powi %back, %three : complex<f32>, i32
  %re = complex.re %cube : complex<f32>
  %im = complex.im %cube : complex<f32>
  vector.print %re : f32
  vector.print %im : f32
  memref.dealloc %slot : memref<2xcomplex<f32>>
  return
}
