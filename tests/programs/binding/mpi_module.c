/* Starts MPI as one process, and sums a number over that. */
#include <mpi.h>
#include <stddef.h>

long answer(void);
long answer(void)
{
    long own = 7, sum = 0;
    MPI_Init(NULL, NULL);
    MPI_Allreduce(&own, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return sum;
}
