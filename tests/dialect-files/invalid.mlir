// RUN: opt --dialect inputs/toy.ops --split-input-file %s

func.func @yields_too_little(%c: i1) {
  %r = toy.when %c -> i32 {
  } else {
  }
  return
}

// -----

func.func @carries_another_type(%n: index, %x: i32) {
  %r = toy.for %n, %n, %n with %x -> i32 {
  ^bb0(%i: index, %carried: i64):
    toy.end %x : i32
  }
  return
}

// -----

func.func @misspelled() {
  %v = toy.vra : <i32>
  return
}
