// RUN: compile %s --target sme2
// llc would give `za0h.s[#0, 1]`, with whatever a register holds in place of the 0.
llvm.func @rows(%v: vector<[4]xi32>, %on: vector<[4]xi1>) attributes {arm_streaming, arm_inout_za} {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  "arm_sme.intr.write.horiz"(%zero, %on, %v) <{tile_id = 1 : i32}> : (i32, vector<[4]xi1>, vector<[4]xi32>) -> ()
  "arm_sme.intr.write.horiz"(%one, %on, %v) <{tile_id = 1 : i32}> : (i32, vector<[4]xi1>, vector<[4]xi32>) -> ()
  llvm.call_intrinsic "llvm.aarch64.sme.write.vert.nxv4i32"(%one, %one, %on, %v)
    : (i32, i32, vector<[4]xi1>, vector<[4]xi32>) -> ()
  llvm.call_intrinsic "llvm.aarch64.sme.write.vg1x2.nxv4i32"(%one, %v, %v) : (i32, vector<[4]xi32>, vector<[4]xi32>) -> ()
  llvm.return
}
