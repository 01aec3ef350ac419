/* On 3 ranks, each of which then waits for good: in a receive, for requests, and in a collective
 * on a communicator of ranks 2 and 1. */
#include <mpi.h>

#include "support/must.h"

int main(int argc, char **argv)
{
    int rank, in[2] = {0};
    MPI_Comm pair;
    MPI_Request requests[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, -rank, &pair);
    MPI_Barrier(pair);
    alarm(60);
    if (rank == 0) {
        MPI_Send(in, 1, MPI_INT, 2, 1, MPI_COMM_WORLD);
        MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        MPI_Issend(&in[0], 1, MPI_INT, 0, 6, MPI_COMM_WORLD, &requests[0]);
        MPI_Irecv(&in[1], 1, MPI_INT, 2, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    } else {
        MPI_Recv(in, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Barrier(pair);
    }
    return MPI_Finalize();
}
