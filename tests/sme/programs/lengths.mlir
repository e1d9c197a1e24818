// One function sets the length and uses tiles, twice.
// RUN: opt --arm-sme-isolate-length-changes %s
func.func private @setArmSVLBits(i32)

func.func @main() {
  %short = arith.constant 128 : i32
  %long = arith.constant 256 : i32
  %ones = arith.constant dense<1> : vector<[2]x[2]xi64>
  call @setArmSVLBits(%short) : (i32) -> ()
  %first = vector.vscale
  vector.print %ones : vector<[2]x[2]xi64>
  call @setArmSVLBits(%long) : (i32) -> ()
  %second = vector.vscale
  vector.print %ones : vector<[2]x[2]xi64>
  vector.print %first : index
  vector.print %second : index
  return
}

// NO-CHECK: the interpreter cannot run the original, which changes the vector length.
