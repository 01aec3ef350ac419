/* Ranks that work briefly between barriers. On one CPU, they mostly lack it while they wait. */
#include <mpi.h>

#include "support/work.h"

int main(int argc, char **argv)
{
    double running = 0;
    MPI_Init(&argc, &argv);
    for (int turn = 0; turn < 300; turn++) {
        double before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        burn(0.0005);
        running += seconds_on(CLOCK_THREAD_CPUTIME_ID) - before;
        MPI_Barrier(MPI_COMM_WORLD);
    }
    tell("running", running);
    return MPI_Finalize();
}
