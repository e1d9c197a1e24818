// A schedule is kept as text, with its aliases looked up, and is skipped by `run`.
// RUN: opt --promote %s
// RUN: opt --erase-transform-schedule %s
// RUN: run %s

#tiles = affine_map<(d0) -> (d0 * 4)>
!handle = !transform.any_op

func.func @main() {
  vector.print str "it runs\n"
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence private @declared(!handle {transform.readonly})
    -> !handle
  transform.named_sequence @__transform_main(%root: !handle {transform.readonly}) {
    // A comment with a }
    %0 = transform.structured.match ops{["linalg.matmul", "}"]} attributes {map = #tiles} in %root
      : (!handle) -> !handle loc("elsewhere":1:2)
    transform.yield
  }
}

transform.sequence failures(propagate) {
^bb0(%root: !handle):
  transform.print %root : !handle
}
