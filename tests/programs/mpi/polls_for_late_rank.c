/* On 2 ranks: rank 0 polls for a message that rank 1 sends late. Rank 1 is late for a sum too. */
#include <mpi.h>

#include "support/work.h"

KEEP static void dawdle(void)
{
    tell("dawdle", nap(0.2));
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Test */
int main(int argc, char **argv)
{
    int rank, value = 0, done = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        MPI_Request request;
        long polls = 0;
        MPI_Irecv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        for (; polls < 2000; polls++)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        MPI_Send(&value, 0, MPI_INT, 1, 1, MPI_COMM_WORLD);
        for (; !done; polls++)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        tell("polls", (double)polls);
    } else {
        MPI_Recv(&value, 0, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        dawdle();
        MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        dawdle();
    }
    double start = now();
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    tell(rank ? "sum_1" : "sum_0", now() - start);
    return MPI_Finalize();
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
