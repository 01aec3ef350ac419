#include "wrap/mpi/thread.h"

/* A thread that makes no MPI call leaves the state untouched. Its buffers serve the next thread. */
static void end_state(struct tw_thread *thread)
{
    struct tw_mpi_thread *self = tw_mpi_of(thread);
    if (!self->record)
        return;
    tw_table_destroy(&self->traffic);
    tw_handles_check_process(); /* a parent's thread may have held the lock at a fork */
    tw_lock_handles();          /* other threads may yet settle its tickets */
    *self = (struct tw_mpi_thread){
        .tickets = self->tickets, .awaited = self->awaited, .scratch = self->scratch};
    tw_unlock_handles();
}

TW_THREAD_STATE(tw_mpi_state) = {.size = sizeof(struct tw_mpi_thread), .end = end_state};
