// RUN: compile %s --emit llvm-ir
// MLIR that has locations and no debug information gets line tables. tests/peers/translate steps through it in gdb.
module {
  func.func @twice(%x: i64) -> i64 attributes {llvm.emit_c_interface} {
    %two = arith.constant 2 : i64 loc("main.toy":2:14)
    %y = arith.muli %x, %two : i64 loc("main.toy":2:10)
    func.call @getpid() : () -> i32 loc("other.toy":7:1)
    func.call @getpid() : () -> i32
    return %y : i64 loc("named"("main.toy":3:3))
  } loc("main.toy":1:1)

  func.func private @getpid() -> i32
} loc("main.toy":0:0)
