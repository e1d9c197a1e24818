// RUN: opt --dialect ../../examples/dialects/fir.ops --promote %s
// RUN: check --dialect ../../examples/dialects/fir.ops --promote %s --function ordered

!ref = !fir.ref<index>

func.func @ordered(%c: i1) -> index {
  %one = arith.constant 1 : index
  %n = arith.constant 5 : index
  %slot = "fir.alloca"() <{in_type = index, operandSegmentSizes = array<i32: 0, 0>}> : () -> !ref
  %total = "fir.declare"(%slot) <{operandSegmentSizes = array<i32: 1, 0, 0, 0, 0>, uniq_name = "total"}> : (!ref) -> !ref
  "fir.store"(%one, %total) : (index, !ref) -> ()
  "fir.do_loop"(%one, %n, %one) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>}> ({
  ^bb0(%i: index):
    "fir.if"(%c) ({
      %old = "fir.load"(%total) : (!ref) -> index
      %new = arith.muli %old, %i : index
      "fir.store"(%new, %total) : (index, !ref) -> ()
      "fir.result"() : () -> ()
    }, {
    }) : (i1) -> ()
    "fir.result"() : () -> ()
  }) : (index, index, index) -> ()
  %r = "fir.load"(%total) : (!ref) -> index
  return %r : index
}

func.func @unordered(%n: index) -> index {
  %slot = "fir.alloca"() <{in_type = index, operandSegmentSizes = array<i32: 0, 0>}> : () -> !ref
  "fir.do_loop"(%n, %n, %n) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>, unordered}> ({
  ^bb0(%i: index):
    "fir.store"(%i, %slot) : (index, !ref) -> ()
    "fir.result"() : () -> ()
  }) : (index, index, index) -> ()
  %r = "fir.load"(%slot) : (!ref) -> index
  return %r : index
}

func.func @not_mentioned(%x: index) {
  %slot = "fir.alloca"() <{in_type = index, operandSegmentSizes = array<i32: 0, 0>}> : () -> !ref
  "fir.store"(%x, %slot) : (index, !ref) -> ()
  "fir.call"(%slot) <{callee = @elsewhere}> : (!ref) -> ()
  return
}
