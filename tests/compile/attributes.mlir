// Attributes that change how a function is called reach its definition, its calls and its entry for C.
// RUN: opt --convert-to-llvm --reconcile-unrealized-casts --canonicalize %s
// RUN: compile %s --emit header
func.func @fast(%x: i16 {llvm.signext}) -> (i16 {llvm.zeroext}) attributes {CConv = #llvm.cconv<fastcc>} {
  return %x : i16
}

func.func private @widen(memref<i8>, i16) -> i32

func.func @calls(%m: memref<i8> {llvm.noalias}, %x: i16 {llvm.zeroext}) -> i32 attributes {llvm.emit_c_interface} {
  %y = call @fast(%x) : (i16) -> i16
  %z = "func.call"(%m, %y) <{callee = @widen, arg_attrs = [{}, {llvm.signext}], no_inline}> : (memref<i8>, i16) -> i32
  return %z : i32
}

func.func @bare(%m: memref<2xi32>) -> memref<2xi32> attributes {llvm.bareptr} {
  return %m : memref<2xi32>
}

func.func @shares() attributes {llvm.emit_c_interface, arm_inout_za, arm_locally_streaming} {
  return
}

func.func @int32_t() {
  return
}

func.func @INT_LEAST8_MAX() {
  return
}
// NO-CHECK: the pass changes the types of functions
