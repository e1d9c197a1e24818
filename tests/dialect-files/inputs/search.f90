! Early exits, nested conditions, SELECT CASE, GOTO, and loops that count down or never run.
program search
  implicit none
  integer :: n, steps, best, best_n, i, j, primes
  integer(8) :: value
  logical :: is_prime
  best = 0
  best_n = 0
  do n = 1, 300
    value = n
    steps = 0
    do while (value /= 1)
      if (mod(value, 2_8) == 0) then
        value = value / 2
      else
        value = 3 * value + 1
      end if
      steps = steps + 1
    end do
    if (steps > best) then
      best = steps
      best_n = n
    end if
  end do
  print *, best, best_n, n

  primes = 0
  do i = 200, 2, -1
    is_prime = .true.
    do j = 2, i - 1
      if (mod(i, j) == 0) is_prime = .false.
    end do
    if (is_prime) primes = primes + 1
  end do
  do j = 5, 4
    primes = -1
  end do
  print *, primes, i, j
  print *, classify(50), gcd(1071, 462)
contains
  integer function classify(limit)
    integer, intent(in) :: limit
    integer :: k, sum
    sum = 0
    do k = 1, limit
      select case (mod(k, 4))
      case (0)
        cycle
      case (1:2)
        sum = sum + k
      case default
        if (sum > 400) exit
        sum = sum - 1
      end select
    end do
    classify = sum + k
  end function

  integer function gcd(x, y)
    integer, value :: x, y
    integer :: rest
10  if (y == 0) goto 20
    rest = mod(x, y)
    x = y
    y = rest
    goto 10
20  gcd = x
  end function
end program
