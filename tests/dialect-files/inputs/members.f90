! Derived types and small arrays that are split, beside some that must stay whole, and FIR's kinds of branch.
module shapes
  type point
    real :: x, y
    integer :: tags(0:1)
  end type
  type segment
    type(point) :: ends(2)
  end type
contains
  subroutine bump(n)
    integer :: n
    n = n + 1
  end
  integer function kind_of(p)
    class(*) :: p
    kind_of = 0
    select type (p)
    type is (integer)
      kind_of = p
    type is (real)
      kind_of = -1
    end select
  end
  integer function rank_of(a)
    integer :: a(..)
    rank_of = 9
    select rank (a)
    rank (1)
      rank_of = 1
    end select
  end
end

program members
  use shapes
  type(point) :: p, passed
  type(segment) :: s
  integer :: grid(-1:0, 3), indexed(3), i, j, n, total, mask(4)
  real :: t, halves(4)
  complex :: z
  character(5) :: word
  character(2, kind=4) :: wide
  p%x = 1.5
  p%y = 2
  p%tags(0) = 10
  p%tags(1) = 20
  s%ends(1)%x = 3
  s%ends(2)%x = 4
  s%ends(2)%tags(1) = 5
  grid(-1, 1) = 1
  grid(0, 1) = 2
  grid(-1, 2) = 3
  grid(0, 3) = 4
  passed%tags(0) = 7
  call bump(passed%tags(0))
  total = 0
  do i = 1, 3
    indexed(i) = i * i
    p%x = p%x * 2
    grid(-1, 2) = grid(-1, 2) + grid(0, 1)
    select case (i)
    case (1)
      n = 100
    case (2:2, 7:)
      n = 200
    case default
      n = total
    end select
    total = total + n
    goto (10, 20) i
    total = total + 1
10  total = total + 2
20  total = total + 4
  end do
  do concurrent (i = 1:2, j = 1:2) local(t)
    t = i + j
    halves(i + 2 * j - 2) = t / 2
  end do
  mask = 0
  where (halves > 1.2)
    mask = 1
  elsewhere
    mask = 2
  end where
  forall (i = 1:4, mask(i) == 1) halves(i) = halves(5 - i)
  z = (1, 2)
  word = 'none'
  wide = 4_'ab'
  if (z * z == (-3, 4)) word = 'equal'
  print *, p%x + 0, p%y + 0, p%tags(0) + 0, p%tags(1) + 0, s%ends(1)%x + s%ends(2)%x, s%ends(2)%tags(1) + 0
  print *, grid(-1, 1) + 0, grid(0, 1) + 0, grid(-1, 2) + 0, grid(0, 3) + 0, passed%tags(0) + 0, indexed(2) + 0, total + 0
  print *, (halves(i), i = 1, 4), mask, word, len(wide), kind_of(6), kind_of(1.0), rank_of(mask)
end
