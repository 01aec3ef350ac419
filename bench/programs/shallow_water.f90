! Waves in a square basin, by finite volumes: Fortran whose loops call small procedures for each cell.
module basin
    implicit none
    private
    public :: dp, side, fill, advance

    integer, parameter :: dp = kind(1.0d0), side = 128
    real(dp), parameter :: gravity = 9.81_dp, courant = 0.2_dp

contains

    ! A cell holds the depth, and the momentum along each axis.
    subroutine fill(cells)
        real(dp), intent(out) :: cells(3, -1:side + 2, -1:side + 2)
        integer :: i, j
        cells = 0
        do j = 1, side
            do i = 1, side
                cells(1, i, j) = 1 + exp(-((i - side / 3)**2 + (j - side / 2)**2) / 100.0_dp)
            end do
        end do
    end subroutine

    pure real(dp) function wave_speed(depth, momentum)
        real(dp), intent(in) :: depth, momentum
        wave_speed = abs(momentum / depth) + sqrt(gravity * depth)
    end function

    elemental real(dp) function minmod(a, b)
        real(dp), intent(in) :: a, b
        minmod = (sign(0.5_dp, a) + sign(0.5_dp, b)) * min(abs(a), abs(b))
    end function

    pure function flux(cell, along)
        real(dp), intent(in) :: cell(3)
        integer, intent(in) :: along
        real(dp) :: flux(3)
        flux = cell * (cell(along) / cell(1))
        flux(along) = flux(along) + gravity * cell(1)**2 / 2
    end function

    ! Rusanov's flux through the face between the second and the third of four cells in a row.
    pure subroutine face_flux(a, b, c, d, along, through)
        real(dp), intent(in) :: a(3), b(3), c(3), d(3)
        integer, intent(in) :: along
        real(dp), intent(out) :: through(3)
        real(dp) :: left(3), right(3), speed
        left = b + minmod(b - a, c - b) / 2
        right = c - minmod(c - b, d - c) / 2
        speed = max(wave_speed(left(1), left(along)), wave_speed(right(1), right(along)))
        through = (flux(left, along) + flux(right, along) - speed * (right - left)) / 2
    end subroutine

    subroutine reflect(cells)
        real(dp), intent(inout) :: cells(3, -1:side + 2, -1:side + 2)
        integer :: k
        do k = 1, 2
            cells(:, 1 - k, :) = cells(:, k, :)
            cells(:, side + k, :) = cells(:, side + 1 - k, :)
            cells(2, [1 - k, side + k], :) = -cells(2, [1 - k, side + k], :)
            cells(:, :, 1 - k) = cells(:, :, k)
            cells(:, :, side + k) = cells(:, :, side + 1 - k)
            cells(3, :, [1 - k, side + k]) = -cells(3, :, [1 - k, side + k])
        end do
    end subroutine

    real(dp) function time_step(cells)
        real(dp), intent(in) :: cells(3, -1:side + 2, -1:side + 2)
        real(dp) :: fastest
        integer :: i, j
        fastest = 0
        do j = 1, side
            do i = 1, side
                fastest = max(fastest, wave_speed(cells(1, i, j), maxval(abs(cells(2:3, i, j)))))
            end do
        end do
        time_step = courant / fastest
    end function

    subroutine advance(cells)
        real(dp), intent(inout) :: cells(3, -1:side + 2, -1:side + 2)
        real(dp), save :: east(3, 0:side, 0:side), north(3, 0:side, 0:side)
        integer :: i, j
        call reflect(cells)
        do j = 0, side
            do i = 0, side
                call face_flux(cells(:, i - 1, j), cells(:, i, j), cells(:, i + 1, j), &
                               cells(:, i + 2, j), 2, east(:, i, j))
                call face_flux(cells(:, i, j - 1), cells(:, i, j), cells(:, i, j + 1), &
                               cells(:, i, j + 2), 3, north(:, i, j))
            end do
        end do
        cells(:, 1:side, 1:side) = cells(:, 1:side, 1:side) - time_step(cells) * &
            (east(:, 1:, 1:) - east(:, :side - 1, 1:) + north(:, 1:, 1:) - north(:, 1:, :side - 1))
    end subroutine
end module

program shallow_water
    use basin
    implicit none
    real(dp), save :: cells(3, -1:side + 2, -1:side + 2)
    character(20) :: argument
    integer :: steps, step

    call get_command_argument(1, argument)
    read (argument, *) steps
    call fill(cells)
    do step = 1, steps
        call advance(cells)
    end do
    print '(f0.9)', maxval(cells(1, 1:side, 1:side))
end program
