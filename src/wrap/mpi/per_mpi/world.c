/* The job's processes, as MPI_Init or a session gives them. */
#include "output/sys.h"
#include "wrap/mpi/shapes.h"

bool tw_mpi_has_world(void)
{
    int initialised = 0, finalised = 0;
    PMPI_Initialized(&initialised);
    PMPI_Finalized(&finalised);
    return initialised && !finalised;
}

#ifndef MPI_SESSION_NULL
static bool world_of_session(MPI_Group *world)
{
    (void)world;
    return false;
}
#else
/* The first that was opened, until it ends. That is the likeliest to outlast the others. */
static MPI_Session session = MPI_SESSION_NULL;

static bool world_of(MPI_Session source, MPI_Group *world)
{
    return source != MPI_SESSION_NULL &&
           PMPI_Group_from_session_pset(source, "mpi://WORLD", world) == MPI_SUCCESS;
}

static bool world_of_session(MPI_Group *world)
{
    return world_of(TW_LOAD(session), world);
}

/* Each session has a thread level of its own, and threads may use several at once. */
static void finish_opening(struct tw_mpi_call *call, int result, struct tw_mpi_ending *ending)
{
    (void)ending;
    MPI_Session none = MPI_SESSION_NULL;
    const MPI_Session *made = call->made;
    MPI_Group world;
    int rank = 0, ranks = 0;
    if (result != MPI_SUCCESS || !world_of(*made, &world))
        return;
    TW_CAS(session, none, *made);
    PMPI_Group_rank(world, &rank);
    PMPI_Group_size(world, &ranks);
    PMPI_Group_free(&world);
    tw_runtime->mpi_started(rank, ranks, 3);
}

void tw_mpi_opens_session(struct tw_mpi_call *call, const MPI_Session *made)
{
    call->made = made;
    call->finish = finish_opening;
}

void tw_mpi_ends_session(const MPI_Session *ending)
{
    MPI_Session expected = ending ? *ending : MPI_SESSION_NULL;
    TW_CAS(session, expected, MPI_SESSION_NULL);
}
#endif

bool tw_mpi_world_group(MPI_Group *world)
{
    return tw_mpi_has_world() ? PMPI_Comm_group(MPI_COMM_WORLD, world) == MPI_SUCCESS
                              : world_of_session(world);
}
