! An OpenMP loop nest that can be vectorised, and a serial one that cannot.
module sweeps
  implicit none
contains
  subroutine relax(n, a, b)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n, n), b(n, n)
    integer :: i, j
    real(8) :: scaled
    !$omp parallel do private(i, scaled) &
    !$omp schedule(dynamic, 16)
    do j = 1, n ! rows
      do i = 1, n ! packed

        scaled = 0.5d0 * b(i, j)
        a(i, j) = 0.25d0 * a(i, j) + scaled / (2 + b(i, j))
      end do
    end do
    DO j = 1, n, 4
      DO i = 2, n ! recurrence
        b(i, j) = 1 + a(i, j) / (b(i - 1, j) + 2)
      END DO
    END DO
  end subroutine
end module

program main
  use sweeps
  implicit none
  integer :: n
  real(8), allocatable :: a(:, :), b(:, :)
  real :: used
  n = 512 + command_argument_count()
  allocate (a(n, n), b(n, n))
  a = 1
  b = 1
  used = 0
  do while (used < 0.8)
    call relax(n, a, b)
    call cpu_time(used)
  end do
  if (a(1, 1) < 0) print *, b
end program
