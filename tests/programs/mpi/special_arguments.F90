! On 2 ranks, through the binding that BINDING picks: MPI's special arguments, and a region.
program special_arguments
    use trace
#if BINDING == 2008
    use mpi_f08
    implicit none
    type(MPI_Request) :: requests(2)
    type(MPI_Datatype) :: absolute
    type(MPI_Comm) :: reversed
    type(MPI_File) :: file
#else
#if BINDING == 90
    use mpi
    implicit none
#else
    implicit none
    include 'mpif.h'
#endif
    integer :: requests(2), absolute, reversed, file
#endif
    integer :: rank, error, total(1), sent(5), got(9)
    integer, volatile :: far(3)
    integer(MPI_ADDRESS_KIND) :: address(1)
    character(20) :: name = 'exchange'

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, error)

    call trace_push(name)
    sent = rank
    call MPI_Irecv(got, 9, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, requests(1), error)
    call MPI_Isend(sent, 5, MPI_INTEGER, rank, 1, reversed, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    call trace_pop('exchange')
    if (got(5) /= 1 - rank) error stop 1

    far = rank + 7
    call MPI_Get_address(far, address(1), error)
    call MPI_Type_create_hindexed(1, [3], address, MPI_INTEGER, absolute, error)
    call MPI_Type_commit(absolute, error)
    if (rank == 0) call MPI_Send(MPI_BOTTOM, 1, absolute, 1, 2, MPI_COMM_WORLD, error)
    if (rank == 1) call MPI_Recv(MPI_BOTTOM, 1, absolute, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Type_free(absolute, error)
    if (far(3) /= 7) error stop 2
    call MPI_Ssend(sent, 5, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, error)

    total = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got, 2, MPI_INTEGER, MPI_COMM_WORLD, error)
    if (total(1) /= 3) error stop 3
    call MPI_File_open(MPI_COMM_WORLD, 'named', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, error)
    call MPI_File_close(file, error)

    call trace_push('innermost')
    call trace_counter('total', total(1))
    call trace_counter('total', 0.5)
    call trace_counter('total', 8d0)
    call trace_mark('done')
    call trace_thread_name('solver')
    call trace_pop()
    call trace_stop()
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call trace_start()
    call MPI_Finalize(error)
end program
