// RUN: opt --convert-vector-to-arm-sme --canonicalize --cse %s
// RUN: opt --convert-arm-sme-to-scf --canonicalize --cse %s
// RUN: check %s --convert-arm-sme-to-scf --svl 128,256

// The edge and the mask make one box. The transposition goes into the store.
func.func @edge(%in: memref<?x?xf64>, %out: memref<?x?xf64>, %rows: index, %columns: index) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %mask = vector.create_mask %rows, %columns : vector<[2]x[2]xi1>
  %a = vector.transfer_read %in[%c0, %c0], %zero, %mask : memref<?x?xf64>, vector<[2]x[2]xf64>
  %b = vector.transpose %a, [1, 0] : vector<[2]x[2]xf64> to vector<[2]x[2]xf64>
  vector.transfer_write %b, %out[%c0, %c0] : vector<[2]x[2]xf64>, memref<?x?xf64>
  return
}

// Every other column.
func.func @strided(%out: memref<4x4xi16, strided<[8, 2]>>) {
  %c0 = arith.constant 0 : index
  %ones = arith.constant dense<1> : vector<[8]x[8]xi16>
  vector.transfer_write %ones, %out[%c0, %c0] : vector<[8]x[8]xi16>, memref<4x4xi16, strided<[8, 2]>>
  return
}
