// This is how mlir-opt 22 prints these.
// ROUNDTRIP

module {
  func.func private @declared(i32 {ext.in}, f32) -> (i32 {ext.out = 1 : i8})
  func.func nested @"odd name"() -> (() -> i32) attributes {no_inline, note = "x"}
  func.func public @two(%arg0: i32 {ext.in}) -> (i32, i32) {
    return {note} %arg0, %arg0 : i32, i32
  }
  func.func @calls(%arg0: i32, %arg1: f32) -> i32 {
    %0 = call @declared(%arg0, %arg1) {no_inline} : (i32, f32) -> i32
    %f = constant @two : (i32) -> (i32, i32)
    %1:2 = call_indirect %f(%0) {note} : (i32) -> (i32, i32)
    %2 = scf.execute_region -> i32 {
      %3:2 = func.call @two(%1#1) : (i32) -> (i32, i32)
      scf.yield %3#0 : i32
    }
    return %2 : i32
  }
  module @inner attributes {ext.flag} {
    func.func @empty() {
      return
    }
  }
}
