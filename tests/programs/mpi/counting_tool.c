/* Another PMPI tool. It makes a call of its own inside each that it counts. */
#include <mpi.h>
#include <stdio.h>

int MPI_Allreduce(const void *data, void *in, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm)
{
    fputs("tool\n", stdout); /* one write, so that ranks' lines do not mix */
    fflush(stdout);
    PMPI_Barrier(comm);
    return PMPI_Allreduce(data, in, count, type, op, comm);
}
