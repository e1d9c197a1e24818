// RUN: opt --convert-scf-to-cf %s
func.func @f(%c: i1) {
  "other.op"() ({
    scf.if %c {
    }
  }) : () -> ()
  return
}
