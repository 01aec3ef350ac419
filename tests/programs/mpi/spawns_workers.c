/* Spawns three workers and then two, and sends each group a message. */
#include <mpi.h>

#include "support/work.h"

KEEP static void work(MPI_Comm parent)
{
    int rank, value;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, 0, 0, parent, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
}

KEEP static void manage(char *program, int count)
{
    MPI_Comm workers;
    MPI_Comm_spawn(program, MPI_ARGV_NULL, count, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &workers,
                   MPI_ERRCODES_IGNORE);
    MPI_Send(&count, 1, MPI_INT, 0, 0, workers);
    MPI_Comm_disconnect(&workers);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    if (parent == MPI_COMM_NULL) {
        manage(argv[argc - 1], 3);
        manage(argv[argc - 1], 2);
    } else {
        work(parent);
        MPI_Comm_disconnect(&parent);
    }
    return MPI_Finalize();
}
