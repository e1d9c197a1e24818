// RUN: opt --dialect inputs/program.ops --split-input-file --mem2reg %s
prog.unit @first {
  prog.func private @declared(i32 {prog.hint}) -> f32
  prog.func public @f(%z: complex<f32> {prog.hint}) -> f32 attributes {inline} {
    %slot = memref.alloca() : memref<f32>
    %x = prog.real_part %z : complex<f32>
    memref.store %x, %slot[] : memref<f32>
    %y = memref.load %slot[] : memref<f32>
    prog.irregular <%y>
    prog.return %y : f32
  }
}
prog.unit @second {
  prog.func @f()
}
// -----
prog.unit @twice {
  prog.func @f()
  prog.func @f()
}
// -----
prog.func @f(%x: i32) {
  prog.sealed {
    %y = arith.addi %x, %x : i32
  }
  prog.return
}
// -----
"prog.func"() <{sym_name = "f", function_type = (i32) -> ()}> ({
  prog.return
}) : () -> ()
// NO-CHECK: its parts are errors, or have an op that is kept as text
