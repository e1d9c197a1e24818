// This is how mlir-opt 22 prints these.
// ROUNDTRIP

#loc = loc("a.c":1:2 to 3:4)
#loc1 = loc("f")
#loc2 = loc("b.c":5:6)
#loc3 = loc("g"(#loc2))
#loc4 = loc(callsite(#loc1 at #loc3))
#loc5 = loc(fused<"tag">[#loc, #loc4])
module {
  "ext.numbers"() {bits = [0x7FC00001 : f32, 0x7FF0000000000000 : f64], floats = [1.000000e+00, 1.000000e-01 : f32, 1.000980e-01 : bf16, 0.100000000000000005551 : f80, 3.125000e-01 : f8E4M3FN, 3.14159265358979], integers = [-1 : i8, 255 : ui8, -1 : si1, 18446744073709551616 : i128, true]} : () -> ()
  "ext.text"() {"odd name" = "a\0A\22\FF", symbol = @a::@"b c", typed = "x" : i32, unit} : () -> ()
  "ext.elements"() {array = array<i1: true, false>, complex = dense<(1.000000e+00,2.000000e+00)> : tensor<2xcomplex<f32>>, empty = dense<> : tensor<0xi8>, hex = dense<[1, 2]> : tensor<2xi16>, resource = dense_resource<blob> : tensor<?xi8>, sparse = sparse<[[0, 1]], 5> : tensor<2x2xi32>, strings = dense<["a", "b"]> : tensor<2x!ext.string>} : () -> ()
  "ext.locations"() {all = #loc5} : () -> ()
  %0:4 = "ext.types"() : () -> (vector<2x[4]xindex>, tensor<*xcomplex<f16>>, tuple<none, () -> (() -> ())>, memref<?x0xi1, strided<[?, -1], offset: 2>, 1 : i128>)
}

{-#
  dialect_resources: {
    builtin: {
      blob: "0x01000000AB"
    }
  },
  external_resources: {
    tool: {
      flag: true
    }
  }
#-}
