// Numbers that are a tie only after a first rounding to f32, and powers that are even only as floats.
func.func @signed(%x: vector<4xi32>) {
  %rounded = arith.sitofp %x : vector<4xi32> to vector<4xbf16>
  %bits = arith.bitcast %rounded : vector<4xbf16> to vector<4xi16>
  vector.print %bits : vector<4xi16>
  %first = vector.extract %x[0] : i32 from vector<4xi32>
  %scalar = arith.sitofp %first : i32 to bf16
  %word = arith.bitcast %scalar : bf16 to i16
  vector.print %word : i16
  %all = vector.broadcast %first : i32 to vector<[4]xi32>
  %each = arith.sitofp %all : vector<[4]xi32> to vector<[4]xbf16>
  %words = arith.bitcast %each : vector<[4]xbf16> to vector<[4]xi16>
  %last = vector.extract %words[3] : i16 from vector<[4]xi16>
  vector.print %last : i16
  return
}

func.func @unsigned(%x: vector<4xi64>) {
  %rounded = arith.uitofp %x : vector<4xi64> to vector<4xbf16>
  %bits = arith.bitcast %rounded : vector<4xbf16> to vector<4xi16>
  vector.print %bits : vector<4xi16>
  %first = vector.extract %x[0] : i64 from vector<4xi64>
  %scalar = arith.uitofp %first : i64 to bf16
  %word = arith.bitcast %scalar : bf16 to i16
  vector.print %word : i16
  %all = vector.broadcast %first : i64 to vector<[4]xi64>
  %each = arith.uitofp %all : vector<[4]xi64> to vector<[4]xbf16>
  %words = arith.bitcast %each : vector<[4]xbf16> to vector<[4]xi16>
  %last = vector.extract %words[3] : i16 from vector<[4]xi16>
  vector.print %last : i16
  return
}

func.func @long(%x: vector<4xi64>) {
  %rounded = arith.sitofp %x : vector<4xi64> to vector<4xbf16>
  %bits = arith.bitcast %rounded : vector<4xbf16> to vector<4xi16>
  vector.print %bits : vector<4xi16>
  %first = vector.extract %x[0] : i64 from vector<4xi64>
  %scalar = arith.sitofp %first : i64 to bf16
  %word = arith.bitcast %scalar : bf16 to i16
  vector.print %word : i16
  %all = vector.broadcast %first : i64 to vector<[4]xi64>
  %each = arith.sitofp %all : vector<[4]xi64> to vector<[4]xbf16>
  %words = arith.bitcast %each : vector<[4]xbf16> to vector<[4]xi16>
  %last = vector.extract %words[3] : i16 from vector<[4]xi16>
  vector.print %last : i16
  return
}

func.func @double(%x: vector<4xf64>) {
  %rounded = arith.truncf %x : vector<4xf64> to vector<4xbf16>
  %bits = arith.bitcast %rounded : vector<4xbf16> to vector<4xi16>
  vector.print %bits : vector<4xi16>
  %first = vector.extract %x[0] : f64 from vector<4xf64>
  %scalar = arith.truncf %first : f64 to bf16
  %word = arith.bitcast %scalar : bf16 to i16
  vector.print %word : i16
  %all = vector.broadcast %first : f64 to vector<[4]xf64>
  %each = arith.truncf %all : vector<[4]xf64> to vector<[4]xbf16>
  %words = arith.bitcast %each : vector<[4]xbf16> to vector<[4]xi16>
  %last = vector.extract %words[3] : i16 from vector<[4]xi16>
  vector.print %last : i16
  return
}

func.func @half(%x: vector<4xf64>) {
  %rounded = arith.truncf %x : vector<4xf64> to vector<4xf16>
  %bits = arith.bitcast %rounded : vector<4xf16> to vector<4xi16>
  vector.print %bits : vector<4xi16>
  %first = vector.extract %x[0] : f64 from vector<4xf64>
  %scalar = arith.truncf %first : f64 to f16
  %word = arith.bitcast %scalar : f16 to i16
  vector.print %word : i16
  %all = vector.broadcast %first : f64 to vector<[4]xf64>
  %each = arith.truncf %all : vector<[4]xf64> to vector<[4]xf16>
  %words = arith.bitcast %each : vector<[4]xf16> to vector<[4]xi16>
  %last = vector.extract %words[3] : i16 from vector<[4]xi16>
  vector.print %last : i16
  return
}

func.func @fused(%a: vector<4xbf16>, %b: vector<4xbf16>, %c: vector<4xbf16>) {
  %sums = vector.fma %a, %b, %c : vector<4xbf16>
  %bits = arith.bitcast %sums : vector<4xbf16> to vector<4xi16>
  vector.print %bits : vector<4xi16>
  %x, %y, %z = call @firsts(%a, %b, %c) : (vector<4xbf16>, vector<4xbf16>, vector<4xbf16>) -> (bf16, bf16, bf16)
  %sum = math.fma %x, %y, %z : bf16
  %word = arith.bitcast %sum : bf16 to i16
  vector.print %word : i16
  return
}

func.func @firsts(%a: vector<4xbf16>, %b: vector<4xbf16>, %c: vector<4xbf16>) -> (bf16, bf16, bf16) {
  %x = vector.extract %a[0] : bf16 from vector<4xbf16>
  %y = vector.extract %b[0] : bf16 from vector<4xbf16>
  %z = vector.extract %c[0] : bf16 from vector<4xbf16>
  return %x, %y, %z : bf16, bf16, bf16
}

func.func @power(%base: f64, %exponent: i64) {
  %result = math.fpowi %base, %exponent : f64, i64
  vector.print %result : f64
  return
}

func.func @main() {
  %signed = arith.constant dense<[16842753, -16842753, -16973823, -2147483648]> : vector<4xi32>
  call @signed(%signed) : (vector<4xi32>) -> ()
  %unsigned = arith.constant dense<[4629700416936869889, -1, 4629700416936869888, 257]> : vector<4xi64>
  call @unsigned(%unsigned) : (vector<4xi64>) -> ()
  %long = arith.constant dense<[-1157425104234217473, 1166432303488958463, 0, -1]> : vector<4xi64>
  call @long(%long) : (vector<4xi64>) -> ()
  %double = arith.constant dense<[0x3FF0100000001000, 0xBFF02FFFFFFFF000, 0x3790000000010000, 0x7E37E43C8800759C]> : vector<4xf64>
  call @double(%double) : (vector<4xf64>) -> ()
  %half = arith.constant dense<[0x3FF0020000001000, 0xBFF005FFFFFFF000, 0x3E60000000020000, 0x40EFFDFFFFFFFAA2]> : vector<4xf64>
  call @half(%half) : (vector<4xf64>) -> ()
  // Each product is a tie, which the tiny addend breaks.
  %a = arith.constant dense<[1.0625, 1.0625, 1.5, 3.0e38]> : vector<4xbf16>
  %b = arith.constant dense<[1.0625, -1.0625, 1.0078125, 2.0]> : vector<4xbf16>
  %c = arith.constant dense<[1.0e-30, -1.0e-30, -1.0e-38, -3.0e38]> : vector<4xbf16>
  call @fused(%a, %b, %c) : (vector<4xbf16>, vector<4xbf16>, vector<4xbf16>) -> ()
  %base = arith.constant -1.0 : f64
  %odd = arith.constant 9007199254740993 : i64
  %even = arith.constant 9007199254740994 : i64
  call @power(%base, %odd) : (f64, i64) -> ()
  call @power(%base, %even) : (f64, i64) -> ()
  return
}
