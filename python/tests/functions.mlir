#same = affine_map<(i) -> (i)>
#plane = affine_map<(i, j) -> (i, j)>
!strided = memref<?x?xf32, strided<[?, ?], offset: ?>>

func.func @matmul(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %a, %c0 : tensor<?x?xf32>
  %n = tensor.dim %b, %c1 : tensor<?x?xf32>
  %empty = tensor.empty(%m, %n) : tensor<?x?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
  %c = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%zeros : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %c : tensor<?x?xf32>
}

func.func @double_strided(%m: !strided) {
  linalg.generic {indexing_maps = [#plane], iterator_types = ["parallel", "parallel"]} outs(%m : !strided) {
  ^bb0(%x: f32):
    %y = arith.addf %x, %x : f32
    linalg.yield %y : f32
  }
  return
}

func.func @double(%m: memref<?x?xf32>) {
  %view = memref.cast %m : memref<?x?xf32> to !strided
  call @double_strided(%view) : (!strided) -> ()
  return
}

func.func @address(%m: memref<4x6xf32>) -> index {
  %address = memref.extract_aligned_pointer_as_index %m : memref<4x6xf32> -> index
  return %address : index
}

func.func @address_strided(%m: memref<2x3xf32, strided<[?, ?], offset: ?>>) -> index {
  %address = memref.extract_aligned_pointer_as_index %m : memref<2x3xf32, strided<[?, ?], offset: ?>> -> index
  return %address : index
}

func.func @element(%m: memref<?x?xf32>, %i: index, %j: index) -> f32 {
  %x = memref.load %m[%i, %j] : memref<?x?xf32>
  return %x : f32
}

func.func @lookup(%table: tensor<4xf32>, %keys: tensor<2xi64>) -> tensor<2xf32> {
  %empty = tensor.empty() : tensor<2xf32>
  %found = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%keys : tensor<2xi64>) outs(%empty : tensor<2xf32>) {
  ^bb0(%key: i64, %old: f32):
    %i = arith.index_cast %key : i64 to index
    %x = tensor.extract %table[%i] : tensor<4xf32>
    linalg.yield %x : f32
  } -> tensor<2xf32>
  return %found : tensor<2xf32>
}

func.func @window(%t: tensor<?xf32>, %start: index) -> tensor<4xf32> {
  %part = tensor.extract_slice %t[%start] [4] [1] : tensor<?xf32> to tensor<4xf32>
  return %part : tensor<4xf32>
}

func.func @scalars(%a: i8, %b: i8, %x: f32, %flag: i1) -> (i8, f32, i1) {
  %true = arith.constant true
  %quotient = arith.divsi %a, %b : i8
  %twice = arith.addf %x, %x : f32
  %not = arith.xori %flag, %true : i1
  return %quotient, %twice, %not : i8, f32, i1
}

memref.global "private" constant @table : memref<2xf32> = dense<[5.0, 6.0]>

func.func @aliases(%m: memref<2xf32>) -> (memref<2xf32>, memref<2xf32>, memref<2xf32>, memref<2xf32>) {
  %global = memref.get_global @table : memref<2xf32>
  %new = memref.alloc() : memref<2xf32>
  memref.copy %m, %new : memref<2xf32> to memref<2xf32>
  return %m, %global, %new, %new : memref<2xf32>, memref<2xf32>, memref<2xf32>, memref<2xf32>
}

func.func @add_into(%from: memref<?xf32>, %to: memref<?xf32>) {
  linalg.add ins(%from, %to : memref<?xf32>, memref<?xf32>) outs(%to : memref<?xf32>)
  return
}

func.func @add_into_distinct(%from: memref<?xf32> {llvm.noalias}, %to: memref<?xf32> {llvm.noalias}) {
  linalg.add ins(%from, %to : memref<?xf32>, memref<?xf32>) outs(%to : memref<?xf32>)
  return
}

func.func @negate(%t: tensor<2xbf16>) -> tensor<2xbf16> {
  %empty = tensor.empty() : tensor<2xbf16>
  %negated = linalg.negf ins(%t : tensor<2xbf16>) outs(%empty : tensor<2xbf16>) -> tensor<2xbf16>
  return %negated : tensor<2xbf16>
}

func.func @filled(%n: index, %succeeds: i1) -> memref<?xf32> {
  %one = arith.constant 1.0 : f32
  %m = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%one : f32) outs(%m : memref<?xf32>)
  cf.assert %succeeds, "fails as asked"
  return %m : memref<?xf32>
}

func.func @"odd \22name"(%x: index) -> index {
  return %x : index
}

func.func @on_vectors(%v: vector<4xf32>) {
  return
}

func.func private @hidden() {
  return
}
