/* to_self ROUNDS, on 1 rank: sends itself 8 bytes and receives them. Nothing waits, so the
 * instructions are the same on every run. It needs an MPI that buffers such a message. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    double ball = 0;
    MPI_Init(&argc, &argv);
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    for (long i = 0; i < rounds; i++) {
        MPI_Send(&ball, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        MPI_Recv(&ball, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
