// This is how mlir-opt 22 prints these.
// ROUNDTRIP

module {
  func.func @branches(%arg0: i1, %arg1: i8, %arg2: i128) {
    cf.assert %arg0, "must \22hold\22"
    cf.cond_br %arg0 weights([3, 1]), ^bb1(%arg1 : i8), ^bb3
  ^bb1(%0: i8):  // 3 preds: ^bb0, ^bb1, ^bb2
    cf.switch %0 : i8, [
      default: ^bb3,
      255: ^bb1(%arg1 : i8),
      7: ^bb2(%arg1, %arg0 : i8, i1)
    ] {note}
  ^bb2(%1: i8, %2: i1):  // 2 preds: ^bb1, ^bb4
    cf.switch %2 : i1, [
      default: ^bb1(%1 : i8)]
  ^bb3:  // 3 preds: ^bb0, ^bb1, ^bb3
    cf.switch %arg2 : i128, [
      default: ^bb3,
      5: ^bb4
    ]
  ^bb4:  // pred: ^bb3
    cf.br ^bb2(%arg1, %arg0 : i8, i1) {note}
  }
}
