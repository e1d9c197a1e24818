define void @f(ptr %p) {
  %v = load float, ptr %p
  %w = fmul float %v, 1.0
  store float %v, ptr %p
  ret void
}
