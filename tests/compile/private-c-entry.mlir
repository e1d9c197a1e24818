// RUN: compile %s --triple x86_64-linux-gnu

// C calls this function by its name, so it keeps that although the C library has it too.
func.func private @floor(%x: i32) -> i32 attributes {llvm.emit_c_interface} {
  return %x : i32
}
