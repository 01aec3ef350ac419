/* How many bytes a call's counts and datatypes stand for. */
#include "wrap/mpi/shapes.h"

uint64_t tw_mpi_bytes(int64_t count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count > 0 && type && type != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

static int64_t count_at(const struct tw_mpi_blocks *blocks, int index)
{
    if (!blocks->counts)
        return blocks->count;
    return blocks->count_size == sizeof(int) ? ((const int *)blocks->counts)[index]
                                             : ((const MPI_Count *)blocks->counts)[index];
}

uint64_t tw_mpi_total(const struct tw_mpi_blocks *blocks, int from, int to)
{
    uint64_t bytes = 0;
    int64_t sum = 0;
    for (int i = from; i < to; i++) {
        sum += count_at(blocks, i);
        bytes += blocks->types ? tw_mpi_bytes(count_at(blocks, i), blocks->types[i]) : 0;
    }
    return bytes + tw_mpi_bytes(sum, blocks->type);
}

bool tw_mpi_none_empty(const struct tw_mpi_blocks *blocks, int to)
{
    for (int i = 0; i < to; i++)
        if (count_at(blocks, i) <= 0)
            return false;
    return tw_mpi_bytes(1, blocks->type) > 0;
}

/* Each dimension has two blocks. That for a neighbour beyond the grid's edge is not sent. */
static uint64_t total_in_grid(const struct tw_mpi_blocks *blocks, MPI_Comm comm)
{
    int dimensions = 0, neighbours[2];
    uint64_t bytes = 0;
    PMPI_Cartdim_get(comm, &dimensions);
    for (int i = 0; i < 2 * dimensions; i++) {
        if (i % 2 == 0)
            PMPI_Cart_shift(comm, i / 2, 1, &neighbours[0], &neighbours[1]);
        bytes += neighbours[i % 2] == MPI_PROC_NULL ? 0 : tw_mpi_total(blocks, i, i + 1);
    }
    return bytes;
}

uint64_t tw_mpi_total_to_neighbours(const struct tw_mpi_blocks *blocks, MPI_Comm comm)
{
    int topology = MPI_UNDEFINED, count = 0, other = 0, weighted = 0;
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_CART)
        return total_in_grid(blocks, comm);
    if (topology == MPI_GRAPH) {
        PMPI_Comm_rank(comm, &other);
        PMPI_Graph_neighbors_count(comm, other, &count);
    } else if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(comm, &other, &count, &weighted);
    }
    return tw_mpi_total(blocks, 0, count);
}
