/* Tells the runtime its rank and thread level, once MPI_Init has returned. */
#include "wrap/mpi/shapes.h"

static void finish_initialising(struct tw_mpi_call *call, int result, struct tw_mpi_ending *ending)
{
    (void)ending;
    int level = MPI_THREAD_MULTIPLE;
    if (result != MPI_SUCCESS || !tw_mpi_on_comm(call, MPI_COMM_WORLD))
        return;
    PMPI_Query_thread(&level);
    tw_runtime->mpi_started((int)call->on->own, (int)call->on->members,
                            (level > MPI_THREAD_SINGLE) + (level > MPI_THREAD_FUNNELED) +
                                (level > MPI_THREAD_SERIALIZED));
}

void tw_mpi_initialises(struct tw_mpi_call *call)
{
    call->finish = finish_initialising;
}
