#include "wrap/mpi/thread.h"

/* A thread that makes no MPI call leaves the state untouched. Its buffers serve the next thread. */
static void end_state(struct tw_thread *thread)
{
    struct tw_mpi_thread *self = tw_mpi_of(thread);
    if (!self->record)
        return;
    tw_table_destroy(&self->traffic);
    *self = (struct tw_mpi_thread){.awaited = self->awaited, .scratch = self->scratch};
}

TW_THREAD_STATE(tw_mpi_state) = {.size = sizeof(struct tw_mpi_thread), .end = end_state};
