// RUN: opt --canonicalize %s
// RUN: opt --canonicalize=region-simplify=disabled %s

func.func @decided(%x: i32) -> i32 {
  %two = arith.constant 2 : i32
  cf.switch %two : i32, [default: ^other, 2: ^join(%x : i32)]
^other:
  cf.br ^join(%two : i32)
^join(%v: i32):
  return %v : i32
}

func.func @arguments(%x: i32, %n: i32) -> i32 {
  cf.br ^loop(%x, %x, %x : i32, i32, i32)
^loop(%fixed: i32, %unused: i32, %sum: i32):
  %more = arith.addi %sum, %fixed : i32
  %next = arith.muli %unused, %unused : i32
  %go = arith.cmpi slt, %more, %n : i32
  cf.cond_br %go, ^loop(%fixed, %next, %more : i32, i32, i32), ^exit
^exit:
  return %more : i32
}
