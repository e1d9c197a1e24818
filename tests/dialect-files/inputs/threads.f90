! OpenMP's constructs and clauses, around slots that may and may not become values.
program threads
  integer :: i, j, scale, mapped, shared, total, last, early, seen, count, a(8), b(8), own, linear, copied
  integer, save :: each
  !$omp threadprivate(each)
  scale = 3
  mapped = 2
  shared = 0
  total = 0
  count = 0
  own = 5
  !$omp parallel num_threads(2) proc_bind(close) firstprivate(own) private(copied) if(scale > 0)
  own = own + 1
  !$omp do schedule(monotonic: dynamic, 2) reduction(+: total) lastprivate(last) order(concurrent)
  do i = 1, 8
    a(i) = i * scale
    total = total + i
    last = i
  end do
  !$omp single
  shared = own
  copied = 4
  !$omp end single copyprivate(copied)
  !$omp critical
  count = count + copied
  !$omp end critical
  !$omp barrier
  !$omp atomic update hint(1) seq_cst
  count = count + 1
  !$omp sections
  !$omp section
  b(1) = scale
  !$omp section
  b(2) = shared
  !$omp end sections nowait
  !$omp end parallel

  early = 1
  !$omp parallel num_threads(2)
  !$omp masked
  !$omp taskgroup
  !$omp task depend(out: seen) shared(early, seen) priority(1)
  seen = early
  !$omp end task
  !$omp end taskgroup
  early = 2
  !$omp taskwait
  !$omp end masked
  !$omp end parallel

  !$omp simd collapse(2) safelen(4) nontemporal(b)
  do i = 1, 2
    do j = 1, 2
      b(2 * i + j) = i + j + scale
    end do
  end do
  !$omp target map(tofrom: a) map(always, to: mapped)
  a(1) = a(1) + mapped
  !$omp end target
  !$omp atomic capture
  linear = count
  count = count + 1
  !$omp end atomic
  print *, a, b(1:6), shared, total, last, early, seen, count, own, linear
end
