/* Tells the runtime who the members of each communicator are. */
#include <errno.h>

#include "output/sys.h"
#include "wrap/mpi/shapes.h"

/* `numbers` counts from 0. A process of another launch has no world rank. */
static void translate_group(MPI_Group group, int count, const int *numbers, int *ranks)
{
    MPI_Group world;
    if (!tw_mpi_world_group(&world))
        return;
    PMPI_Group_translate_ranks(group, count, numbers, world, ranks);
    PMPI_Group_free(&world);
    for (int i = 0; i < count; i++)
        ranks[i] = ranks[i] == MPI_UNDEFINED ? TW_NO_PEER : ranks[i];
}

static void translate(MPI_Comm comm, bool remote, int count, const int *numbers, int *ranks)
{
    MPI_Group group;
    if (remote)
        PMPI_Comm_remote_group(comm, &group);
    else
        PMPI_Comm_group(comm, &group);
    translate_group(group, count, numbers, ranks);
    PMPI_Group_free(&group);
}

/* Room for `count` world ranks, none of them known yet, followed by the numbers from 0. */
static int *blank_ranks(const struct tw_mpi_call *call, int count)
{
    int *ranks = tw_runtime->mpi_scratch(call->self, 2 * sizeof(int) * (size_t)count);
    for (int i = 0; ranks && i < count; i++) {
        ranks[i] = TW_NO_PEER;
        ranks[count + i] = i;
    }
    return ranks;
}

static struct tw_communicator_record *describe(const struct tw_mpi_call *call, MPI_Comm comm)
{
    int inter = 0, local = 0, remote = 0, own = 0;
    PMPI_Comm_test_inter(comm, &inter);
    PMPI_Comm_size(comm, &local);
    PMPI_Comm_rank(comm, &own);
    if (inter)
        PMPI_Comm_remote_size(comm, &remote);
    int count = local + remote;
    struct tw_mpi_members members = {.count = (uint32_t)count,
                                     .local = (uint32_t)local,
                                     .own = (uint32_t)own,
                                     .is_world = comm == MPI_COMM_WORLD};
    if (!members.is_world) {
        int *ranks = blank_ranks(call, count);
        if (!ranks)
            return NULL;
        translate(comm, false, local, ranks + count, ranks);
        if (inter)
            translate(comm, true, remote, ranks + count, ranks + local);
        members.ranks = ranks;
    }
    return tw_runtime->mpi_define(call->self, TW_MPI_COMMUNICATOR, TW_HANDLE(comm), &members);
}

static struct tw_communicator_record *define(const struct tw_mpi_call *call, MPI_Comm comm)
{
    int saved_errno = errno;
    struct tw_communicator_record *record = describe(call, comm);
    errno = saved_errno;
    return record;
}

bool tw_mpi_is_in_use;

bool tw_mpi_on_comm(struct tw_mpi_call *call, MPI_Comm comm)
{
    call->on = tw_runtime->mpi_find(call->self, TW_MPI_COMMUNICATOR, TW_HANDLE(comm));
    if (!call->on && comm && comm != MPI_COMM_NULL && tw_mpi_has_world())
        call->on = define(call, comm);
    if (call->on && !TW_LOAD(tw_mpi_is_in_use))
        TW_STORE(tw_mpi_is_in_use, true);
    return call->on != NULL;
}

bool tw_mpi_on_win(struct tw_mpi_call *call, MPI_Win win)
{
    call->on = tw_runtime->mpi_find(call->self, TW_MPI_WINDOW, TW_HANDLE(win));
    return call->on != NULL;
}

bool tw_mpi_on_file(struct tw_mpi_call *call, MPI_File file)
{
    call->on = tw_runtime->mpi_find(call->self, TW_MPI_FILE, TW_HANDLE(file));
    return call->on != NULL;
}

static void finish_making(struct tw_mpi_call *call, int result, struct tw_mpi_ending *ending)
{
    (void)ending;
    if (result != MPI_SUCCESS)
        return;
    if (call->made_kind == TW_MPI_WINDOW)
        tw_runtime->mpi_define(call->self, TW_MPI_WINDOW, TW_HANDLE(*(MPI_Win *)call->made), NULL);
    else if (call->made_kind == TW_MPI_FILE)
        tw_runtime->mpi_define(call->self, TW_MPI_FILE, TW_HANDLE(*(MPI_File *)call->made), NULL);
    else if (*(MPI_Comm *)call->made != MPI_COMM_NULL)
        define(call, *(MPI_Comm *)call->made);
}

void tw_mpi_makes(struct tw_mpi_call *call, enum tw_mpi_object kind, const void *handle)
{
    call->made = handle;
    call->made_kind = kind;
    call->finish = finish_making;
}

/* Asks nothing of the copy, which after MPI_Comm_idup is not yet ready. */
static void finish_duplicating(struct tw_mpi_call *call, int result, struct tw_mpi_ending *ending)
{
    (void)ending;
    if (result == MPI_SUCCESS)
        tw_runtime->mpi_define(call->self, TW_MPI_COMMUNICATOR, TW_HANDLE(*(MPI_Comm *)call->made),
                               NULL);
}

void tw_mpi_duplicates(struct tw_mpi_call *call, const MPI_Comm *handle)
{
    call->made = handle;
    call->finish = finish_duplicating;
}

static void finish_synchronising(struct tw_mpi_call *call, int result, struct tw_mpi_ending *ending)
{
    (void)ending;
    const MPI_Group *group = call->made;
    int count = 0, saved_errno = errno;
    if (result != MPI_SUCCESS)
        return;
    if (group)
        PMPI_Group_size(*group, &count);
    int *ranks = count > 0 ? blank_ranks(call, count) : NULL;
    if (ranks)
        translate_group(*group, count, ranks + count, ranks);
    tw_runtime->mpi_epoch(call->self, call->on, call->step, ranks, ranks ? count : 0);
    errno = saved_errno;
}

void tw_mpi_synchronises(struct tw_mpi_call *call, enum tw_mpi_epoch_step step,
                         const MPI_Group *group)
{
    call->made = group;
    call->step = step;
    call->finish = finish_synchronising;
}
