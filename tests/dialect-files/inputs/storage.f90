! Variables that must stay in memory beside ones that need not: pointers, VOLATILE, EQUIVALENCE, host association,
! DO CONCURRENT and implied loops.
program storage
  implicit none
  integer, target :: a, b
  integer, pointer :: p, q
  integer, volatile :: flag
  integer :: bits, calls, i, k, total, squares(8)
  real :: same, x
  equivalence (bits, same)
  complex :: z, c
  character(len=3) :: word
  a = 1
  b = 2
  p => a
  q => b
  total = 0
  do i = 1, 5
    q => p
    if (mod(i, 2) == 1) then
      p => b
    else
      p => a
    end if
    p = p + q
    total = total + q
  end do
  flag = 0
  same = 1.0
  calls = 0
  do i = 1, 3
    flag = flag + i
    call count()
  end do
  print *, a, b, total, flag, bits, calls

  k = 3
  do concurrent (i = 1:8)
    squares(i) = i * i + k
  end do
  squares = squares + k
  print *, (squares(i), i = 1, 8, 2), i, any(squares > 60), maxloc(squares)

  c = (-0.4, 0.3)
  z = (0.0, 0.0)
  x = 0
  word = 'abc'
  do i = 1, 10
    z = z * z + c
    if (real(z) < -0.33) x = x + aimag(z)
    word = word(2:3) // word(1:1)
  end do
  print '(3f9.4, 1x, a)', z, x, word
contains
  subroutine count()
    calls = calls + 1
  end subroutine
end program
