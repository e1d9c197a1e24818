// RUN: opt --enable-arm-streaming %s
// RUN: opt --pass-pipeline=enable-arm-streaming{if-required-by-ops} %s
// RUN: opt --enable-arm-streaming=za-mode=new-za %s
// RUN: opt --pass-pipeline=enable-arm-streaming{if-scalable-and-supported} %s
// RUN: opt --test-lower-to-llvm --arm-sme-legalize-streaming %s
func.func @length() -> index {
  %vscale = vector.vscale
  return %vscale : index
}

func.func @ignored() attributes {enable_arm_streaming_ignore} {
  return
}

func.func @ordered_sum(%v: vector<[4]xf32>) -> f32 {
  %sum = vector.reduction <add>, %v : vector<[4]xf32> into f32
  return %sum : f32
}

func.func @clear() {
  "arm_sme.intr.zero"() <{tile_mask = 255 : i32}> : () -> ()
  return
}
