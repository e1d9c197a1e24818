; RUN: opt --reprint %s
; The literals of LLVM 23, printed in the forms that every release reads.
@short = global { half, bfloat, float, double } { half 0.1, bfloat 0.1, float 3.000000e-01, double 0.1 }
@wide = global { x86_fp80, fp128, ppc_fp128 } { x86_fp80 1.5, fp128 -1.5, ppc_fp128 1.5 }
@bits = global { half, float, double, x86_fp80, fp128 } { half f0x3C00, float f0x40490FDB, double f0x400921FB54442D18, x86_fp80 f0x3FFF8000000000000000, fp128 f0x3FFF0000000000000000000000000001 }
@binary = global [2 x float] [float 0x1.8p1, float -0x1.0p-149]
@special = global [6 x float] [float +inf, float -inf, float +qnan, float -qnan, float +nan(0x1), float +snan(0x200000)]
