// RUN: opt --promote %s
// A block that a text names is its successor. No value can be passed along that edge, so only the slot that needs none
// there is promoted.
func.func @successors(%c: i1, %x: i32, %y: i32) -> i32 {
  %same = memref.alloca() : memref<i32>
  %merged = memref.alloca() : memref<i32>
  memref.store %x, %same[] : memref<i32>
  memref.store %x, %merged[] : memref<i32>
  acme.switch %c { 0: ^other, 1: ^join(%y : i32) }
^other:
  memref.store %y, %merged[] : memref<i32>
  cf.br ^join(%x : i32)
^join(%z: i32):
  %a = memref.load %same[] : memref<i32>
  %b = memref.load %merged[] : memref<i32>
  acme.region {
    acme.br ^join
  ^join:
    acme.end
  }
  %sum = arith.addi %a, %b : i32
  return %sum : i32
}

// A value may be defined further down than its use.
func.func @early_use(%x: i32) {
  %slot = memref.alloca() : memref<i32>
  cf.br ^first
^second:
  acme.use %late
  return
^first:
  memref.store %x, %slot[] : memref<i32>
  %late = memref.load %slot[] : memref<i32>
  cf.br ^second
}

// Here the name may as well be an argument of the text's region, so the whole body stays as it is.
func.func @doubtful_name(%x: i32) {
  %slot = memref.alloca() : memref<i32>
  cf.br ^first
^second:
  acme.for %late {
  }
  return
^first:
  memref.store %x, %slot[] : memref<i32>
  %late = memref.load %slot[] : memref<i32>
  cf.br ^second
}

// So it does where a known op may be a part of the text before it.
func.func @doubtful_end(%c: i1, %x: i32) -> i32 {
  %r = scf.if %c -> i32 { acme.log %x scf.yield %x : i32 } else { scf.yield %x : i32 }
  return %r : i32
}

func.func @caller(%c: i1, %x: i32) -> i32 {
  %unused = memref.alloca() : memref<i32>
  %r = call @doubtful_end(%c, %x) : (i1, i32) -> i32
  return %r : i32
}
// NO-CHECK: nothing can run an op that is kept as text
