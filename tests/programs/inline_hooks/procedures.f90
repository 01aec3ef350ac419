! Private, internal and external procedures, all small enough to be inlined.
module shapes
    implicit none
    private
    public :: area
contains
    real function square(x)
        real, intent(in) :: x
        square = x * x
    end function

    real function area(radius)
        real, intent(in) :: radius
        area = 3 * square(radius)
    end function
end module

subroutine add(total, x)
    real :: total, x
    total = total + x
end subroutine

program procedures
    use shapes
    implicit none
    real :: total = 0
    integer :: i
    do i = 1, 5
        call grow()
    end do
    print *, total
contains
    subroutine grow()
        call add(total, area(real(i)))
    end subroutine
end program
