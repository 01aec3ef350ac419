/* On 4 ranks: messages and collectives of known sizes, MPI's special arguments, and a late rank. */
#include <mpi.h>
#include <stdlib.h>

#include "support/work.h"

enum {
    RANKS = 4
};
static int rank;

KEEP static void ring(void)
{
    double out[100] = {rank}, in[100];
    MPI_Request requests[2];
    for (int round = 0; round < 5; round++) {
        MPI_Irecv(in, 100, MPI_DOUBLE, MPI_ANY_SOURCE, round, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, 100, MPI_DOUBLE, (rank + 1) % RANKS, round, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        if (in[0] != (rank + RANKS - 1) % RANKS)
            abort();
    }
}

/* World rank 3 is rank 0 of the reversed communicator, and world rank 1 is its rank 2. */
KEEP static void reversed(void)
{
    MPI_Comm comm;
    MPI_Datatype absolute;
    MPI_Aint address;
    int values[3] = {rank, rank, rank}, length = 3;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comm);
    MPI_Get_address(values, &address);
    MPI_Type_create_hindexed(1, &length, &address, MPI_INT, &absolute);
    MPI_Type_commit(&absolute);
    if (rank == 3)
        MPI_Send(MPI_BOTTOM, 1, absolute, 2, 0, comm);
    if (rank == 1)
        MPI_Recv(MPI_BOTTOM, 1, absolute, 0, 0, comm, MPI_STATUS_IGNORE);
    if (rank == 1 && values[2] != 3)
        abort();
    MPI_Send(values, 3, MPI_INT, MPI_PROC_NULL, 0, comm);
    MPI_Type_free(&absolute);
    MPI_Comm_free(&comm);
}

KEEP static void collectives(void)
{
    int sum = rank, all[2 * RANKS] = {0};
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Bcast(all, 2 * RANKS, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 2, MPI_INT, MPI_COMM_WORLD);
    if (sum != 6)
        abort();
}

KEEP static void late_arrival(void)
{
    if (rank == 2)
        nap(0.3);
    double start = now();
    MPI_Barrier(MPI_COMM_WORLD);
    tell("barrier", now() - start);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    ring();
    reversed();
    collectives();
    late_arrival();
    if (argc > 1 && rank == 0) {
        nap(0.5);
        MPI_Abort(MPI_COMM_WORLD, 7);
    }
    return MPI_Finalize();
}
