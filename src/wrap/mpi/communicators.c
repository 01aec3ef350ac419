/* What the MPI wrappers say of the job and its communicators. */
#include "output/file.h"
#include "wrap/mpi/thread.h"

struct tw_communicator_record *tw_mpi_find(struct tw_mpi_thread *self, enum tw_mpi_object kind,
                                           uintptr_t handle)
{
    return tw_mpi_find_recent(self, kind, handle);
}

struct tw_communicator_record *tw_mpi_define(struct tw_mpi_thread *self, enum tw_mpi_object kind,
                                             uintptr_t handle, const struct tw_mpi_members *members)
{
    const struct tw_request *origin = self->posted_count ? self->posted : NULL;
    if (members || !origin)
        return members ? tw_communicator_define(kind, handle, members, origin) : NULL;
    const struct tw_communicator_record *parent = origin->operation.on;
    struct tw_mpi_members same = {.ranks = parent->listed ? parent->ranks : NULL,
                                  .count = parent->members,
                                  .local = parent->local,
                                  .own = parent->own};
    return tw_communicator_define(kind, handle, &same, origin);
}

void tw_mpi_started(int rank, int ranks, int level)
{
    static const char *const levels[] = {"single", "funneled", "serialized", "multiple"};
    tw_set_rank(rank, ranks);
    tw_file_note(TW_CHUNK_PROPERTY, "mpi_threads=", levels[level]);
    tw_handles_set_concurrent(level == 3);
}
