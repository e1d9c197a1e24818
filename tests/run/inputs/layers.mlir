// Products of small integers, which every target's kernels compute exactly.

func.func private @printMemrefF32(tensor<*xf32>)
func.func private @printMemrefI32(tensor<*xi32>)

func.func private @number(%i: index, %j: index) -> i32 {
  %index = affine.apply affine_map<(i, j) -> ((i * 5 + j * 3) mod 11 - 5)>(%i, %j)
  %number = arith.index_cast %index : index to i32
  return %number : i32
}

func.func @clamped() {
  %a = tensor.generate {
  ^bb0(%i: index, %j: index):
    %small = func.call @number(%i, %j) : (index, index) -> i32
    %element = arith.sitofp %small : i32 to f32
    tensor.yield %element : f32
  } : tensor<33x5xf32>
  %b = tensor.generate {
  ^bb0(%i: index, %j: index):
    %small = func.call @number(%i, %j) : (index, index) -> i32
    %element = arith.sitofp %small : i32 to f32
    tensor.yield %element : f32
  } : tensor<5x70xf32>
  %zeros = arith.constant dense<0.0> : tensor<33x70xf32>
  %product = linalg.matmul ins(%a, %b : tensor<33x5xf32>, tensor<5x70xf32>) outs(%zeros : tensor<33x70xf32>) -> tensor<33x70xf32>
  %least = arith.constant -9.0 : f32
  %most = arith.constant 20.0 : f32
  %clamped = linalg.map ins(%product : tensor<33x70xf32>) outs(%zeros : tensor<33x70xf32>) (%x: f32, %unused: f32) {
    %raised = arith.maxnumf %x, %least : f32
    %lowered = arith.minnumf %raised, %most : f32
    linalg.yield %lowered : f32
  }
  %any = tensor.cast %clamped : tensor<33x70xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

func.func @row() {
  %a = tensor.generate {
  ^bb0(%i: index, %j: index):
    %small = func.call @number(%i, %j) : (index, index) -> i32
    %element = arith.sitofp %small : i32 to f32
    tensor.yield %element : f32
  } : tensor<1x9xf32>
  %b = tensor.generate {
  ^bb0(%i: index, %j: index):
    %small = func.call @number(%i, %j) : (index, index) -> i32
    %element = arith.sitofp %small : i32 to f32
    tensor.yield %element : f32
  } : tensor<9x70xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x70xf32>
  %product = linalg.matmul ins(%a, %b : tensor<1x9xf32>, tensor<9x70xf32>) outs(%zeros : tensor<1x70xf32>) -> tensor<1x70xf32>
  %any = tensor.cast %product : tensor<1x70xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

func.func @row_of_halves() {
  %a = tensor.generate {
  ^bb0(%i: index, %j: index):
    %small = func.call @number(%i, %j) : (index, index) -> i32
    %element = arith.sitofp %small : i32 to f16
    tensor.yield %element : f16
  } : tensor<1x8xf16>
  %b = tensor.generate {
  ^bb0(%i: index, %j: index):
    %small = func.call @number(%i, %j) : (index, index) -> i32
    %element = arith.sitofp %small : i32 to f16
    tensor.yield %element : f16
  } : tensor<8x70xf16>
  %zeros = arith.constant dense<0.0> : tensor<1x70xf32>
  %product = linalg.matmul ins(%a, %b : tensor<1x8xf16>, tensor<8x70xf16>) outs(%zeros : tensor<1x70xf32>) -> tensor<1x70xf32>
  %any = tensor.cast %product : tensor<1x70xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

func.func @row_of_bytes() {
  %a = tensor.generate {
  ^bb0(%i: index, %j: index):
    %small = func.call @number(%i, %j) : (index, index) -> i32
    %element = arith.trunci %small : i32 to i8
    tensor.yield %element : i8
  } : tensor<1x8xi8>
  %b = tensor.generate {
  ^bb0(%i: index, %j: index):
    %small = func.call @number(%i, %j) : (index, index) -> i32
    %element = arith.trunci %small : i32 to i8
    tensor.yield %element : i8
  } : tensor<8x70xi8>
  %zeros = arith.constant dense<0> : tensor<1x70xi32>
  %product = linalg.matmul ins(%a, %b : tensor<1x8xi8>, tensor<8x70xi8>) outs(%zeros : tensor<1x70xi32>) -> tensor<1x70xi32>
  %any = tensor.cast %product : tensor<1x70xi32> to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}

func.func @bfloats() {
  %a = tensor.generate {
  ^bb0(%i: index, %j: index):
    %small = func.call @number(%i, %j) : (index, index) -> i32
    %element = arith.sitofp %small : i32 to bf16
    tensor.yield %element : bf16
  } : tensor<17x6xbf16>
  %b = tensor.generate {
  ^bb0(%i: index, %j: index):
    %small = func.call @number(%i, %j) : (index, index) -> i32
    %element = arith.sitofp %small : i32 to bf16
    tensor.yield %element : bf16
  } : tensor<6x20xbf16>
  %zeros = arith.constant dense<0.0> : tensor<17x20xf32>
  %product = linalg.matmul ins(%a, %b : tensor<17x6xbf16>, tensor<6x20xbf16>) outs(%zeros : tensor<17x20xf32>) -> tensor<17x20xf32>
  %any = tensor.cast %product : tensor<17x20xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

func.func @main() {
  call @clamped() : () -> ()
  call @row() : () -> ()
  call @row_of_halves() : () -> ()
  call @row_of_bytes() : () -> ()
  call @bfloats() : () -> ()
  return
}
