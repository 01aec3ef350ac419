! A module procedure with two parallel regions, and one that is not in a module.
module Ocean
contains
  subroutine Mix_Layers(layers)
    real(8) :: layers(:)
    integer :: i
    !$omp parallel do
    do i = 1, size(layers)
      layers(i) = sqrt(layers(i))
    end do
    !$omp parallel do
    do i = 1, size(layers)
      layers(i) = layers(i) + 1
    end do
  end subroutine
end module

subroutine Report(value)
  real(8) :: value
  !$omp parallel
  !$omp barrier
  !$omp end parallel
  print *, value
end subroutine

program model
  use Ocean
  real(8) :: layers(1000) = 2
  integer :: step
  do step = 1, 5
    call Mix_Layers(layers)
  end do
  call Report(layers(1))
end program
