// A tensor is copied where its rank is not known. CI checks that bufferized, this prints the same.
// RUN: run %s
// RUN: opt --one-shot-bufferize %s

func.func private @printMemrefI32(tensor<*xi32>)

func.func @show(%t: tensor<*xi32>) {
  %copy = func.call @same(%t) : (tensor<*xi32>) -> tensor<*xi32>
  call @printMemrefI32(%copy) : (tensor<*xi32>) -> ()
  return
}

func.func @same(%t: tensor<*xi32>) -> tensor<*xi32> {
  cf.br ^end
^end:
  return %t : tensor<*xi32>
}

func.func @main() {
  %table = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %any = tensor.cast %table : tensor<2x3xi32> to tensor<*xi32>
  call @show(%any) : (tensor<*xi32>) -> ()
  return
}
