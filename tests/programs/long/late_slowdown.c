/* late_slowdown STEPS STEP_MS CALLS: two ranks take steps, each with that many short calls to fill
 * the timeline. Rank 0 is a little late in the first two thirds, and rank 1 much later after that.
 * Prints how long each delay took, and how long the other rank waited meanwhile. On a busy
 * machine that includes waiting for a CPU, so it also prints how much of late_physics held rank 0
 * up. */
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

struct step {
    double delay, arrival;
};

/* Both ranks are on one host, and so have one clock. */
static void tell_time_held_up(int rank, struct step *steps, long count)
{
    int size = (int)(count * (long)sizeof *steps);
    if (rank == 1) {
        MPI_Send(steps, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        return;
    }
    struct step *others = steps + count;
    double held_up = 0;
    MPI_Recv(others, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (long i = 0; i < count; i++) {
        double later = others[i].arrival - steps[i].arrival;
        held_up += later < 0 ? 0 : later < others[i].delay ? later : others[i].delay;
    }
    tell("held_up", held_up);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long steps = strtol(argv[1], NULL, 10), calls = strtol(argv[3], NULL, 10);
    double step_s = strtod(argv[2], NULL) / 1000, delay = 0, waited = 0;
    struct step *log = calloc(2 * (size_t)steps, sizeof *log);
    for (long step = 0; step < steps; step++) {
        int late_rank = step >= steps * 2 / 3;
        if (rank == late_rank)
            delay += log[step].delay = late_rank ? late_physics(10 * step_s) : early_skew(step_s);
        solve(step_s, calls);
        double start = log[step].arrival = now();
        MPI_Barrier(MPI_COMM_WORLD);
        waited += rank == late_rank ? 0 : now() - start;
    }
    tell(rank ? "late_physics" : "early_skew", delay);
    tell(rank ? "waited_early" : "waited_late", waited);
    if (rank < 2)
        tell_time_held_up(rank, log, steps);
    free(log);
    MPI_Finalize();
    return 0;
}
