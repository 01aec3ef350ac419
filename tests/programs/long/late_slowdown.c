/* late_slowdown STEPS STEP_MS CALLS: two ranks take steps, each with that many short calls to fill
 * the timeline. Rank 0 is a little late in the first two thirds, and rank 1 much later after that.
 * Prints how long each delay took, and how long the other rank waited meanwhile. */
#include <mpi.h>
#include <stdlib.h>

#include "support/work.h"

KEEP static void detail(void)
{
    EFFECT();
}

KEEP static double early_skew(double seconds)
{
    return nap(seconds);
}

KEEP static double late_physics(double seconds)
{
    return nap(seconds);
}

KEEP static void solve(double seconds, long calls)
{
    for (long i = 0; i < calls; i++)
        detail();
    nap(seconds);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long steps = strtol(argv[1], NULL, 10), calls = strtol(argv[3], NULL, 10);
    double step_s = strtod(argv[2], NULL) / 1000, delay = 0, waited = 0;
    for (long step = 0; step < steps; step++) {
        int late_rank = step >= steps * 2 / 3;
        if (rank == late_rank)
            delay += late_rank ? late_physics(10 * step_s) : early_skew(step_s);
        solve(step_s, calls);
        double start = now();
        MPI_Barrier(MPI_COMM_WORLD);
        waited += rank == late_rank ? 0 : now() - start;
    }
    tell(rank ? "late_physics" : "early_skew", delay);
    tell(rank ? "waited_early" : "waited_late", waited);
    MPI_Finalize();
    return 0;
}
