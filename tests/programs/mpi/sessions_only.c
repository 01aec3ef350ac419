/* On 2 ranks, without MPI_Init: rank 1 sends 12 bytes to rank 0, on a communicator that has them in
 * reverse. Another session has come and gone by then. */
#include <mpi.h>

int main(void)
{
#if MPI_VERSION >= 4
    MPI_Session session, brief;
    MPI_Group world, reversed;
    MPI_Comm comm;
    int rank, data[3] = {0};
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &brief);
    MPI_Session_finalize(&brief);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    MPI_Group_incl(world, 2, (const int[]){1, 0}, &reversed);
    MPI_Comm_create_from_group(reversed, "reversed", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    if (rank == 0)
        MPI_Send(data, 3, MPI_INT, 1, 0, comm);
    else
        MPI_Recv(data, 3, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
    MPI_Group_free(&reversed);
    MPI_Group_free(&world);
    MPI_Session_finalize(&session);
#endif
    return 0;
}
