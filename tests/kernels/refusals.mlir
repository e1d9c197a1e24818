// Each reason to leave an op to the scalar loops.
// RUN: explain %s --target sme

!m = memref<?x?xf32>
!v = memref<8xf32>
#same = affine_map<(i) -> (i)>

func.func @no_instruction(%a: !v, %b: !v) {
  linalg.map { math.sin } ins(%a : !v) outs(%b : !v)
  return
}

func.func @element_type(%a: memref<8xi128>, %b: memref<8xi128>) {
  linalg.copy ins(%a : memref<8xi128>) outs(%b : memref<8xi128>)
  return
}

func.func @reads_its_output(%a: !m, %c: !m) {
  linalg.matmul ins(%a, %c : !m, !m) outs(%c : !m)
  return
}

func.func @memory_space(%x: f32, %a: memref<8xf32, 1>) {
  linalg.fill ins(%x : f32) outs(%a : memref<8xf32, 1>)
  return
}

func.func @strided(%a: memref<8xf32, strided<[3]>>, %b: !v) {
  linalg.copy ins(%a : memref<8xf32, strided<[3]>>) outs(%b : !v)
  linalg.copy ins(%b : !v) outs(%a : memref<8xf32, strided<[3]>>)
  return
}

func.func @subscripts(%a: !v, %b: !v) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (7 - i)>, #same], iterator_types = ["parallel"]}
      ins(%a : !v) outs(%b : !v) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 2)>, #same], iterator_types = ["parallel"]}
      ins(%a : !v) outs(%b : !v) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  linalg.generic {indexing_maps = [#same, affine_map<(i) -> (0)>], iterator_types = ["parallel"]}
      ins(%a : !v) outs(%b : !v) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}
