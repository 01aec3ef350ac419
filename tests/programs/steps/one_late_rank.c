/* Three ranks meet in each of 60 steps. Rank 2 holds up step 17, inside the step or, given an
 * argument, just before it. Rank 1 is slower from step 42 on. */
#include <mpi.h>

#include "support/work.h"

KEEP void physics(void)
{
    nap(0.008);
}

KEEP void checkpoint(void)
{
    nap(0.3);
}

KEEP void late_physics(void)
{
    nap(0.024);
}

KEEP void step(int number, int rank, int has_checkpoint)
{
    int one = 1, sum;
    physics();
    if (has_checkpoint)
        checkpoint();
    if (number >= 42 && rank == 1)
        late_physics();
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int number = 0; number < 60; number++) {
        int is_due = number == 17 && rank == 2;
        if (is_due && argc > 1)
            checkpoint();
        step(number, rank, is_due && argc == 1);
    }
    MPI_Finalize();
    return 0;
}
