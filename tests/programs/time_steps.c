/* time_steps PERCENT: time steps in which `forces` takes that share of its usual time. They sleep,
 * so that a loaded machine changes little. With one more argument, `nudge` is then called often. */
#include <stdlib.h>
#include <trace.h>

#include "support/work.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

static int rank, ranks = 1;

KEEP static void forces(double percent)
{
    nap(0.032 * (rank == ranks - 1 ? percent / 100 : 1) / ranks);
}

/* This part does not get shorter with more ranks. */
KEEP static void boundaries(void)
{
    nap(0.008);
}

KEEP static void nudge(void)
{
    spin(2000);
}

int main(int argc, char **argv)
{
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    for (int step = 0; step < 6; step++) {
        TRACE_SCOPE("timestep");
        forces(strtod(argv[1], NULL));
        boundaries();
#ifdef WITH_MPI
        MPI_Barrier(MPI_COMM_WORLD);
#endif
    }
    for (int i = 0; argc > 2 && i < 500000; i++)
        nudge();
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
