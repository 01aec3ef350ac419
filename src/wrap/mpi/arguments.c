#include "wrap/mpi.h"

#include <errno.h>

void tw_mpi_started(void)
{
    tw_runtime->set_rank(tw_mpi_rank(MPI_COMM_WORLD), tw_mpi_size(MPI_COMM_WORLD));
}

static bool is_intercommunicator(MPI_Comm comm)
{
    int inter = 0;
    PMPI_Comm_test_inter(comm, &inter);
    return inter;
}

int tw_mpi_world_rank(MPI_Comm comm, int rank)
{
    if (comm == MPI_COMM_WORLD)
        return rank;
    int saved_errno = errno, translated = MPI_UNDEFINED;
    MPI_Group group, world;
    if (is_intercommunicator(comm))
        PMPI_Comm_remote_group(comm, &group);
    else
        PMPI_Comm_group(comm, &group);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_translate_ranks(group, 1, &rank, world, &translated);
    PMPI_Group_free(&group);
    PMPI_Group_free(&world);
    errno = saved_errno;
    return translated == MPI_UNDEFINED ? TW_NO_PEER : translated;
}

uint64_t tw_mpi_bytes(int64_t count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count > 0 && type != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

int tw_mpi_rank(MPI_Comm comm)
{
    int rank = 0;
    PMPI_Comm_rank(comm, &rank);
    return rank;
}

int tw_mpi_size(MPI_Comm comm)
{
    int size = 0;
    PMPI_Comm_size(comm, &size);
    return size;
}

int tw_mpi_peers(MPI_Comm comm)
{
    int size = 0;
    if (!is_intercommunicator(comm))
        return tw_mpi_size(comm);
    PMPI_Comm_remote_size(comm, &size);
    return size;
}

int64_t tw_mpi_sum(const int counts[], int length)
{
    int64_t sum = 0;
    for (int i = 0; i < length; i++)
        sum += counts[i];
    return sum;
}

bool tw_mpi_is_root(MPI_Comm comm, int root)
{
    return is_intercommunicator(comm) ? root == MPI_ROOT : root == tw_mpi_rank(comm);
}

bool tw_mpi_sends_to_root(int root)
{
    return root != MPI_ROOT && root != MPI_PROC_NULL;
}
