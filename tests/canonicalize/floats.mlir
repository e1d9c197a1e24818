// RUN: opt --canonicalize %s

func.func @rounded() -> (f32, f16, f32, i32, i1) {
  %one = arith.constant 1.0 : f32
  %three = arith.constant 3.0 : f32
  %odd = arith.constant 16777217 : i32
  %third = arith.divf %one, %three : f32
  %half = arith.truncf %third : f32 to f16
  %even = arith.sitofp %odd : i32 to f32
  %negated = arith.negf %three : f32
  %whole = arith.fptosi %negated : f32 to i32
  %less = arith.cmpf ult, %third, %one : f32
  return %third, %half, %even, %whole, %less : f32, f16, f32, i32, i1
}

// A NaN, a subnormal, poison, a zero of either sign, and a sum that turns -0.0 into 0.0.
func.func @stay(%x: f32) -> (f32, f32, i8, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %minus_zero = arith.constant -0.0 : f32
  %tiny = arith.constant 1.0e-20 : f32
  %large = arith.constant 128.0 : f32
  %a = arith.divf %zero, %zero : f32
  %b = arith.mulf %tiny, %tiny : f32
  %c = arith.fptosi %large : f32 to i8
  %d = arith.maxnumf %zero, %minus_zero : f32
  %e = arith.addf %x, %zero : f32
  return %a, %b, %c, %d, %e : f32, f32, i8, f32, f32
}
