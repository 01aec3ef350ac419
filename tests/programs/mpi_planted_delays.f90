! Rank 1 is late for a reduction, and rank 0 for a message. Each says how long it really was.
module planted
  use mpi
  implicit none
contains
  subroutine nap(late)
    use iso_c_binding, only: c_int
    double precision, intent(inout) :: late
    interface
      integer(c_int) function usleep(microseconds) bind(c)
        import :: c_int
        integer(c_int), value :: microseconds
      end function
    end interface
    late = late - MPI_Wtime()
    if (usleep(150000) /= 0) stop 1
    late = late + MPI_Wtime()
  end subroutine

  subroutine compute_forces(late)
    double precision, intent(inout) :: late
    call nap(late)
  end subroutine

  subroutine pack_halo(late)
    double precision, intent(inout) :: late
    call nap(late)
  end subroutine
end module

program delays
  use planted
  implicit none
  integer :: rank, step, mine, total, error
  double precision :: late = 0
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  mine = rank
  do step = 1, 2
    if (rank == 1) call compute_forces(late)
    call MPI_Allreduce(mine, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    if (rank == 0) then
      call pack_halo(late)
      call MPI_Send(mine, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error)
    else
      call MPI_Recv(total, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    end if
  end do
  if (rank == 0) print '(a, f12.6)', 'late_0 ', late
  if (rank == 1) print '(a, f12.6)', 'late_1 ', late
  call MPI_Finalize(error)
end program
