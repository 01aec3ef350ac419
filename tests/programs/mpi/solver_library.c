/* A library that makes all of its program's MPI calls. With -DPROGRAM, that program. */
int solve(void);

#ifdef PROGRAM
int main(void)
{
    return solve();
}
#else
#include <mpi.h>
#include <stddef.h>

int solve(void)
{
    int value = 1;
    MPI_Init(NULL, NULL);
    for (int i = 0; i < 3; i++)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return MPI_Finalize();
}
#endif
