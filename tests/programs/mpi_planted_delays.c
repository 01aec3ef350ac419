/* One rank is late, in the way that the argument names. Each rank says how long it really was in
 * its planted work and in its waits. */
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "support/work.h"

enum {
    STEPS = 3,
    LARGE = 4 << 20
};

static const double delay_s = 0.15;
static int rank, ranks;
static double waited_s, late_s;

#define WAIT(call) (waited_s -= now(), call, waited_s += now())

KEEP static void common_work(void)
{
    nap(0.01);
}

KEEP static void planted(void)
{
    late_s += nap(delay_s);
}

/* Only samples can find this one. */
__attribute__((no_instrument_function)) KEEP static void unhooked(void)
{
    late_s += burn(delay_s);
}

/* Rank 0 is late, and each of the others waits only for the rank before it. */
KEEP static void chain(void)
{
    int value = 0;
    if (rank == 0)
        planted();
    else
        WAIT(MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    if (rank < ranks - 1)
        MPI_Send(&value, 1, MPI_INT, rank + 1, 1, MPI_COMM_WORLD);
}

KEEP static void receiver(void)
{
    static char buffer[LARGE];
    if (rank == 0)
        WAIT(MPI_Send(buffer, LARGE, MPI_CHAR, 1, 2, MPI_COMM_WORLD));
    if (rank == 1) {
        planted();
        MPI_Recv(buffer, LARGE, MPI_CHAR, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

KEEP static void requests(void)
{
    int in = 0, out = 0;
    MPI_Request both[2];
    MPI_Status statuses[2];
    MPI_Irecv(&in, 1, MPI_INT, (rank + 1) % ranks, 3, MPI_COMM_WORLD, &both[0]);
    if (rank == 1)
        planted();
    MPI_Isend(&out, 1, MPI_INT, (rank + ranks - 1) % ranks, 3, MPI_COMM_WORLD, &both[1]);
    WAIT(MPI_Waitall(2, both, statuses));
}

KEEP static void collective(bool hooked)
{
    int in = 1, sum = 0;
    if (rank == ranks - 1)
        (hooked ? planted : unhooked)();
    WAIT(MPI_Allreduce(&in, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int step = 0; step < STEPS; step++) {
        common_work();
        if (strcmp(argv[1], "chain") == 0)
            chain();
        else if (strcmp(argv[1], "receiver") == 0)
            receiver();
        else if (strcmp(argv[1], "requests") == 0)
            requests();
        else
            collective(strcmp(argv[1], "unhooked") != 0);
    }
    tell("late", late_s);
    tell(late_s > 0 ? "late_waited" : "waited", waited_s);
    if (argc > 2) { /* as a batch system ends a job: nothing is flushed */
        MPI_Barrier(MPI_COMM_WORLD);
        _Exit(0);
    }
    return MPI_Finalize();
}
