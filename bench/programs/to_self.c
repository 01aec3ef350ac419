/* to_self blocking|immediate ROUNDS, on 1 rank: sends itself 8 bytes and receives them. Nothing
 * waits, so the instructions are the same on every run. Blocking needs an MPI that buffers. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    double out = 0, in;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    if (argc < 3)
        return 2;
    MPI_Init(&argc, &argv);
    long rounds = strtol(argv[2], NULL, 10);
    int blocks = strcmp(argv[1], "blocking") == 0;
    for (long i = 0; i < rounds; i++)
        if (blocks) {
            MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
            MPI_Recv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        } else {
            MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[0]);
            MPI_Isend(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[1]);
            MPI_Waitall(2, requests, statuses);
        }
    return MPI_Finalize();
}
