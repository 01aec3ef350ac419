! A module's procedures, and an external one.
module physics
  implicit none
contains
  integer function force(i)
    integer, intent(in) :: i
    force = mod(i, 7)
  end function

  subroutine step(total)
    integer, intent(inout) :: total
    integer, external :: damping
    integer :: i
    do i = 1, 5000
      total = total + force(i) - damping(i)
    end do
  end subroutine
end module

integer function damping(i)
  integer, intent(in) :: i
  damping = mod(i, 2)
end function

program simulate
  use physics
  implicit none
  integer :: total = 0, i
  do i = 1, 3
    call step(total)
  end do
  print '(i0)', total
end program
