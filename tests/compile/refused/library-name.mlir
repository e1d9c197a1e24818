// RUN: compile %s
// On f32 the op calls `expf`, which is free. On f64 it would call the function around it.
func.func @exp(%x: f64, %y: f32) -> (f64, f32) {
  %narrow = math.exp %y : f32
  %wide = math.exp %x : f64
  return %wide, %narrow : f64, f32
}
