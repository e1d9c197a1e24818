// RUN: run %s --svl 128
// RUN: run %s
// RUN: run %s --svl 384
// RUN: run %s --entry lengths
// RUN: run %s --entry too_late
// RUN: run %s --entry scans
// RUN: run %s --entry lowered

func.func private @setArmSVLBits(i32)

func.func @main() {
  %c3 = arith.constant 3 : index
  %steps = vector.step : vector<[4]xindex>
  %v = arith.index_cast %steps : vector<[4]xindex> to vector<[4]xi32>
  %three = vector.create_mask %c3 : vector<[4]xi1>
  %sums = arm_sve.masked.addi %three, %v, %v : vector<[4]xi1>, vector<[4]xi32>
  vector.print %sums : vector<[4]xi32>
  %low, %high = arm_sve.zip.x2 %v, %sums : vector<[4]xi32>
  vector.print %high : vector<[4]xi32>
  %bytes = arm_sve.convert_to_svbool %three : vector<[4]xi1>
  %pairs = arm_sve.convert_from_svbool %bytes : vector<[8]xi1>
  vector.print %pairs : vector<[8]xi1>
  %upper = vector.scalable.extract %v[2] : vector<[2]xi32> from vector<[4]xi32>
  vector.print %upper : vector<[2]xi32>
  %many = vector.step : vector<[16]xindex>
  %a = arith.index_cast %many : vector<[16]xindex> to vector<[16]xi8>
  %b = arith.constant dense<-1> : vector<[16]xi8>
  %signed = arm_sve.sdot %v, %a, %b : vector<[16]xi8> to vector<[4]xi32>
  vector.print %signed : vector<[4]xi32>
  %matrices = arm_sve.ummla %v, %a, %b : vector<[16]xi8> to vector<[4]xi32>
  vector.print %matrices : vector<[4]xi32>
  %c6 = arith.constant 6 : index
  %rows = vector.create_mask %c6 : vector<[16]xi1>
  %all = vector.constant_mask [16] : vector<[16]xi1>
  %tile = arm_sme.sumops_4way %b, %a masks(%rows, %all) : vector<[16]xi8>, vector<[16]xi8> into vector<[4]x[4]xi32>
  vector.print %tile : vector<[4]x[4]xi32>
  return
}

func.func @show_steps() {
  %steps = vector.step : vector<[2]xindex>
  vector.print %steps : vector<[2]xindex>
  return
}

func.func @lengths() -> index {
  %bits = arith.constant 512 : i32
  call @show_steps() : () -> ()
  call @setArmSVLBits(%bits) : (i32) -> ()
  call @show_steps() : () -> ()
  %words = arm_sme.streaming_vl <word>
  return %words : index
}

func.func @too_late() -> vector<[2]xindex> {
  %bits = arith.constant 512 : i32
  %steps = vector.step : vector<[2]xindex>
  call @setArmSVLBits(%bits) : (i32) -> ()
  return %steps : vector<[2]xindex>
}

func.func @scans() -> (vector<2x3xi32>, vector<2xi32>, vector<2x3xi32>) {
  %m = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %start = arith.constant dense<[10, 20]> : vector<2xi32>
  %before, %last = vector.scan <add>, %m, %start {inclusive = false, reduction_dim = 1} : vector<2x3xi32>, vector<2xi32>
  %with:2 = vector.scan <mul>, %m, %start {inclusive = true, reduction_dim = 1} : vector<2x3xi32>, vector<2xi32>
  return %before, %last, %with#0 : vector<2x3xi32>, vector<2xi32>, vector<2x3xi32>
}

// Two scalable vectors in a slot, of which a masked load reads from the second.
llvm.func @lowered() -> vector<[2]xi64> {
  %c1 = llvm.mlir.constant(1 : i64) : i64
  %c2 = llvm.mlir.constant(2 : i64) : i64
  %vscale = "llvm.intr.vscale"() : () -> i64
  %count = llvm.mul %vscale, %c2 : i64
  %slot = llvm.alloca %c2 x vector<[2]xi64> : (i64) -> !llvm.ptr
  %second = llvm.getelementptr inbounds %slot[1] : (!llvm.ptr) -> !llvm.ptr, vector<[2]xi64>
  %steps = llvm.intr.stepvector : vector<[2]xi64>
  llvm.store %steps, %second : vector<[2]xi64>, !llvm.ptr
  %same = llvm.getelementptr inbounds %slot[%count] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %mask = llvm.intr.get.active.lane.mask %c1, %count : i64, i64 to vector<[2]xi1>
  %lane = llvm.insertelement %count, %steps[%c1 : i64] : vector<[2]xi64>
  %zeros = llvm.shufflevector %lane, %lane [0, 0] : vector<[2]xi64>
  %result = llvm.intr.masked.load %same, %mask, %zeros {alignment = 8 : i32} : (!llvm.ptr, vector<[2]xi1>, vector<[2]xi64>) -> vector<[2]xi64>
  llvm.return %result : vector<[2]xi64>
}
