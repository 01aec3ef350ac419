/* On 2 ranks: messages that are cut short, collectives with empty blocks, and a grid with edges. */
#include <mpi.h>

#include "support/must.h"

static int rank;
static char out[64], in[64];

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only MPI_Wait and MPI_Waitall */

/* Of each pair of messages, the first is too long. Both have come before they are asked for. */
KEEP static void cut_short(MPI_Comm comm)
{
    MPI_Request requests[2];
    int done = 0, indices[2];
    for (int tag = 0; rank == 0 && tag < 8; tag++)
        MPI_Send(out, tag % 2 ? 3 : 8, MPI_CHAR, 1, tag, comm);
    if (rank == 0)
        return;
    MPI_Probe(0, 7, comm, MPI_STATUS_IGNORE);
    MUST(MPI_Recv(in, 4, MPI_CHAR, 0, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    MUST(MPI_Recv(in, 4, MPI_CHAR, 0, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    for (int way = 0; way < 3; way++) {
        MPI_Irecv(in, 4, MPI_CHAR, 0, MPI_ANY_TAG, comm, &requests[0]);
        MPI_Irecv(in + 4, 4, MPI_CHAR, 0, MPI_ANY_TAG, comm, &requests[1]);
        int result = way == 0   ? MPI_Wait(&requests[0], MPI_STATUS_IGNORE)
                     : way == 1 ? MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
                                : MPI_Waitsome(2, requests, &done, indices, MPI_STATUSES_IGNORE);
        MUST(result != MPI_SUCCESS);
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    }
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

KEEP static void empty_blocks(void)
{
    const int some[] = {1, 0}, offsets[] = {0, 8};
    MPI_Allgatherv(out, some[rank], MPI_CHAR, in, some, offsets, MPI_CHAR, MPI_COMM_WORLD);
    MPI_Reduce_scatter(out, in, some, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    MPI_Reduce_scatter_block(out, in, 0, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allgather(out, 1, MPI_CHAR, in, 1, MPI_CHAR, MPI_COMM_WORLD);
}

KEEP static void edges(void)
{
    const int size = 2, periodic = 0, counts[] = {1, 10}, offsets[] = {0, 16}, room[] = {10, 1};
    MPI_Comm line;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &line);
    MPI_Neighbor_alltoall(out, 5, MPI_CHAR, in, 5, MPI_CHAR, line);
    MPI_Neighbor_alltoallv(out, counts, offsets, MPI_CHAR, in, room, offsets, MPI_CHAR, line);
    MPI_Comm_free(&line);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    cut_short(MPI_COMM_WORLD);
    empty_blocks();
    edges();
    return MPI_Finalize();
}
