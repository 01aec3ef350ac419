/* Ranks that work briefly between barriers. On one CPU, they mostly lack it while they wait. */
#include <mpi.h>

#include "support/work.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int turn = 0; turn < 300; turn++) {
        burn(0.0005);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
