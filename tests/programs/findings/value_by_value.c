/* Sends an array to itself, in messages of as many values as the argument says. */
#include <mpi.h>
#include <stdlib.h>

#include "support/work.h"

enum {
    VALUES = 1 << 19
};

static double out[VALUES], in[VALUES];

KEEP static void swap_halo(int count)
{
    for (int i = 0; i < VALUES; i += count)
        MPI_Sendrecv(&out[i], count, MPI_DOUBLE, 0, 0, &in[i], count, MPI_DOUBLE, 0, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    swap_halo((int)strtol(argv[1], NULL, 10));
    MPI_Finalize();
    return 0;
}
