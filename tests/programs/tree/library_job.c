/* With LIBRARY, a solver in which rank 0 works longer. Without, the program that calls it. */
#include <mpi.h>

#include "support/work.h"

void advance(int rank, int with_output);

#ifdef LIBRARY
KEEP static void forces(int rank)
{
    burn(rank ? 0.002 : 0.05);
}

KEEP static void output(void)
{
    burn(0.04);
    nap(0.001);
}

KEEP static void meet(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    EFFECT();
}

KEEP static void reduce(void)
{
    meet();
    EFFECT();
}

void advance(int rank, int with_output)
{
    meet();
    forces(rank);
    reduce();
    if (with_output && rank == 0)
        output();
}
#else
int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 5; i++)
        advance(rank, argc > 1);
    return MPI_Finalize();
}
#endif
