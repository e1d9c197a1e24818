// An error is located in the whole file, and the other parts are still printed.
// RUN: opt --split-input-file %s

func.func private @first()

// -----

func.func @second(%x: i32) {
  %y = arith.adi %x, %x : i32
}

// -----

func.func @third(%x: i32) {
  cf.br ^use
^define:
  %y = arith.addi %x, %x : i32
  cf.br ^use
^use:
  %z = arith.addi %y, %y : i32
  return
}

// -----

func.func private @first()
