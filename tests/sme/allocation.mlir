// RUN: opt --test-arm-sme-tile-allocation %s
// RUN: explain --target sme %s
// RUN: explain --target sme --json --function shared_za %s
!h = vector<[8]x[8]xi16>
!s = vector<[4]x[4]xf32>
!d = vector<[2]x[2]xf64>

// They fill ZA exactly.
func.func @mixed_widths(%a: vector<[2]xf64>, %b: vector<[4]xf32>, %c: vector<[8]xi16>, %i: index) -> (vector<[2]xf64>, vector<[2]xf64>, vector<[4]xf32>, vector<[8]xi16>) {
  %d0 = arm_sme.outerproduct %a, %a : vector<[2]xf64>, vector<[2]xf64>
  %d1 = arm_sme.outerproduct %a, %a acc(%d0) : vector<[2]xf64>, vector<[2]xf64>
  %s = arm_sme.outerproduct %b, %b : vector<[4]xf32>, vector<[4]xf32>
  %zero = arm_sme.zero : !h
  %h = arm_sme.insert_tile_slice %c, %zero[%i] layout<vertical> : vector<[8]xi16> into !h
  %0 = arm_sme.extract_tile_slice %d0[%i] : vector<[2]xf64> from !d
  %1 = arm_sme.extract_tile_slice %d1[%i] : vector<[2]xf64> from !d
  %2 = arm_sme.extract_tile_slice %s[%i] : vector<[4]xf32> from !s
  %3 = arm_sme.extract_tile_slice %h[%i] : vector<[8]xi16> from !h
  return %0, %1, %2, %3 : vector<[2]xf64>, vector<[2]xf64>, vector<[4]xf32>, vector<[8]xi16>
}

// No copy is needed.
func.func @loop_and_branch(%v: vector<[4]xf32>, %n: index, %c: i1) -> vector<[4]xf32> {
  %c1 = arith.constant 1 : index
  %zero = arm_sme.zero : !s
  %sum = scf.for %i = %c1 to %n step %c1 iter_args(%acc = %zero) -> !s {
    %next = scf.if %c -> !s {
      %p = arm_sme.outerproduct %v, %v acc(%acc) : vector<[4]xf32>, vector<[4]xf32>
      scf.yield %p : !s
    } else {
      scf.yield %acc : !s
    }
    scf.yield %next : !s
  }
  %row = arm_sme.extract_tile_slice %sum[%c1] : vector<[4]xf32> from !s
  return %row : vector<[4]xf32>
}

func.func private @uses_za() attributes {arm_inout_za}
func.func private @ordinary()

func.func @shared_za(%v: vector<[4]xf32>, %i: index) -> vector<[4]xf32> {
  %p = arm_sme.outerproduct %v, %v : vector<[4]xf32>, vector<[4]xf32>
  call @ordinary() : () -> ()
  call @uses_za() : () -> ()
  %column = arm_sme.extract_tile_slice %p[%i] layout<vertical> : vector<[4]xf32> from !s
  return %column : vector<[4]xf32>
}
