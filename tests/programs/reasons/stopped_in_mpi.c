/* Rank 1 stops rank 0, which waits for its message, and lets it go on a second later. */
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

#include "support/work.h"

int main(int argc, char **argv)
{
    int rank, pid = getpid();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        int value = 0;
        MPI_Sendrecv(&pid, 1, MPI_INT, 1, 0, &value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        return MPI_Finalize();
    }
    char command[64];
    MPI_Recv(&pid, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    snprintf(command, sizeof command, "sleep 1; kill -CONT %d", pid);
    kill(pid, SIGSTOP);
    FILE *waker = popen(command, "r");
    double start = now();
    MPI_Send(&pid, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    tell("waited", now() - start);
    pclose(waker);
    return MPI_Finalize();
}
