; RUN: check %s inputs/untyped-nan.ll

define void @f(ptr %p) {
  %v = load float, ptr %p
  %w = fmul float %v, 1.0
  store float %w, ptr %p
  ret void
}
