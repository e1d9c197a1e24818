// RUN: compile %s --cpu neoverse-v1 --emit header

// The host promises that this is 1, so the kernel takes Neon although the processor has SVE.
func.func @length(%x: f32, %m: memref<8xf32>) -> index {
  linalg.fill ins(%x : f32) outs(%m : memref<8xf32>)
  %vscale = vector.vscale
  return %vscale : index
}
