// RUN: opt %s
// RUN: opt --mlir-print-debuginfo %s
// RUN: opt --mlir-print-op-generic %s
#identity = affine_map<(d0) -> (d0)>
#map = #acme.layout<rows>
!word = !acme.int<s, 32>
#file = loc("a.c":1:2)
acme.func @f(%x: !word loc(#file), %p: !acme.ptr<!word>) {
  acme.constant #map : !word loc(#late)
  acme.apply #identity(%x) {id = distinct[7]<>, place = loc("b.c":3:4)}
} loc(#late)
acme.declare @g loc("c.c":5:6)
#late = loc("a.c":7:8)
