// ROUNDTRIP

module {
  func.func @tiles(%arg0: memref<?x?xf32>, %arg1: index, %arg2: f32, %arg3: vector<[4]x[4]xi1>, %arg4: vector<[4]xi1>, %arg5: vector<[8]xf16>, %arg6: vector<[8]xi1>, %arg7: !llvm.ptr, %arg8: i32) {
    %0 = arm_sme.get_tile : vector<[4]x[4]xf32>
    %1 = arm_sme.tile_load %arg0[%arg1, %arg1], %arg2, %arg3 layout<vertical> : memref<?x?xf32>, vector<[4]x[4]xf32>
    %2 = arm_sme.load_tile_slice %arg0[%arg1, %arg1], %arg4, %0, %arg1 : memref<?x?xf32>, vector<[4]xi1>, vector<[4]x[4]xf32>
    %3 = arm_sme.extract_tile_slice %1[%arg1] layout<vertical> : vector<[4]xf32> from vector<[4]x[4]xf32>
    %4 = arm_sme.insert_tile_slice %3, %2[%arg1] : vector<[4]xf32> into vector<[4]x[4]xf32>
    %5 = arm_sme.outerproduct %3, %3 kind<sub> acc(%4) masks(%arg4, %arg4) : vector<[4]xf32>, vector<[4]xf32>
    %6 = arm_sme.fmopa_2way %arg5, %arg5 acc(%5) masks(%arg6, %arg6) : vector<[8]xf16>, vector<[8]xf16> into vector<[4]x[4]xf32>
    %7 = arm_sme.copy_tile %6 {tile_id = 1 : i32} : vector<[4]x[4]xf32>
    arm_sme.store_tile_slice %7, %arg1, %arg4, %arg0[%arg1, %arg1] layout<vertical> : memref<?x?xf32>, vector<[4]xi1>, vector<[4]x[4]xf32>
    arm_sme.tile_store %7, %arg0[%arg1, %arg1], %arg3 : memref<?x?xf32>, vector<[4]x[4]xf32>
    %8 = arm_sme.streaming_vl <half>
    "arm_sme.intr.ld1w.vert"(%arg4, %arg7, %arg8) <{tile_id = 2 : i32}> : (vector<[4]xi1>, !llvm.ptr, i32) -> ()
    return
  }
  func.func @registers(%arg0: vector<[16]xi8>, %arg1: vector<[4]xi32>, %arg2: vector<[4]xi1>, %arg3: index) {
    %0 = arm_sve.usmmla %arg1, %arg0, %arg0 : vector<[16]xi8> to vector<[4]xi32>
    %1 = arm_sve.convert_to_svbool %arg2 : vector<[4]xi1>
    %2 = arm_sve.psel %1, %arg2[%arg3] : vector<[16]xi1>, vector<[4]xi1>
    %3 = arm_sve.masked.divi_signed %arg2, %arg1, %0 : vector<[4]xi1>, vector<[4]xi32>
    %4 = arm_sve.dupq_lane %3[1] : vector<[4]xi32>
    %resultV1, %resultV2 = arm_sve.zip.x2 %arg1, %4 : vector<[4]xi32>
    return
  }
}
