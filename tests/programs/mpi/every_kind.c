/* On 3 ranks: each kind of request, communicator and collective, one-sided calls and a file. Every
 * function moves a number of bytes of its own. */
#include <mpi.h>

#include "support/must.h"

enum {
    RANKS = 3
};
static int rank, right, left;
static char out[1024], in[1024];

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only MPI_Wait and MPI_Waitall */

KEEP static void persistent(void)
{
    MPI_Request requests[2];
    MPI_Recv_init(in, 100, MPI_CHAR, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(out, 10, MPI_CHAR, right, 1, MPI_COMM_WORLD, &requests[1]);
    for (int round = 0; round < 4; round++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

KEEP static void cancelled_and_freed(void)
{
    MPI_Request request;
    MPI_Status status;
    int cancelled = 0;
    MPI_Irecv(in, 100, MPI_CHAR, left, 99, MPI_COMM_WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    MUST(cancelled);
    MPI_Isend(out, 20, MPI_CHAR, right, 2, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(in, 100, MPI_CHAR, left, 2, MPI_COMM_WORLD, &status);
    MUST(status.MPI_SOURCE == left);
}

KEEP static void in_any_order(void)
{
    MPI_Request requests[5] = {[4] = MPI_REQUEST_NULL};
    MPI_Message message;
    int index, done = 0, indices[5];
    MPI_Irecv(in, 100, MPI_CHAR, left, 3, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(in + 100, 100, MPI_CHAR, right, 4, MPI_COMM_WORLD, &requests[1]);
    MPI_Issend(out, 3, MPI_CHAR, right, 3, MPI_COMM_WORLD, &requests[2]);
    MPI_Issend(out, 4, MPI_CHAR, left, 4, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitany(5, requests, &index, MPI_STATUS_IGNORE);
    while (done != MPI_UNDEFINED)
        MPI_Waitsome(5, requests, &done, indices, MPI_STATUSES_IGNORE);
    MPI_Isend(out, 30, MPI_CHAR, right, 5, MPI_COMM_WORLD, &requests[0]);
    MPI_Mprobe(left, 5, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 100, MPI_CHAR, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

/* The receive outlives its communicator, whose ranks are the world's in reverse. */
KEEP static void communicators(void)
{
    MPI_Comm reversed, copy, side, across;
    MPI_Request request;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_idup(reversed, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 100, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, copy, &request);
    MPI_Send(out, 40, MPI_CHAR, RANKS - 1 - right, 6, copy);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&reversed);
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, 0, &side);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, rank == 0, 7, &across);
    if (rank == 0)
        MPI_Ssend(out, 50, MPI_CHAR, 1, 8, across);
    if (rank == 2)
        MPI_Recv(in, 100, MPI_CHAR, MPI_ANY_SOURCE, 8, across, MPI_STATUS_IGNORE);
    MPI_Barrier(across);
    MPI_Comm_free(&across);
    MPI_Comm_free(&side);
}

KEEP static void collectives(void)
{
    const int counts[RANKS] = {1, 2, 3}, offsets[RANKS] = {0, 16, 32}, size = RANKS, periodic = 1;
    const int own[RANKS] = {counts[rank], counts[rank], counts[rank]};
    MPI_Request request;
    MPI_Comm ring;
    MPI_Ibcast(out, 7, MPI_CHAR, 1, MPI_COMM_WORLD, &request);
    MPI_Alltoallv(out + 8, counts, offsets, MPI_CHAR, in, own, offsets, MPI_CHAR, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Gatherv(rank ? out : MPI_IN_PLACE, counts[rank], MPI_SHORT, in, rank ? NULL : counts,
                offsets, MPI_SHORT, 0, MPI_COMM_WORLD);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &ring);
    MPI_Neighbor_alltoall(out, 5, MPI_CHAR, in, 5, MPI_CHAR, ring);
    MPI_Comm_free(&ring);
}

KEEP static void windows_and_files(void)
{
    MPI_Win window;
    MPI_File file;
    void *memory;
    MPI_Win_allocate(1024, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 200, MPI_CHAR, right, 0, 200, MPI_CHAR, window);
    MPI_Get(in, 300, MPI_CHAR, left, 500, 300, MPI_CHAR, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 400L * rank, out, 100, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 400L * rank, in, 11, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

KEEP static void errors(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MUST(MPI_Bsend(out, 1, MPI_CHAR, RANKS, 0, comm) != MPI_SUCCESS);
    MUST(MPI_Bsend(out, 1, MPI_DATATYPE_NULL, RANKS, 0, comm) != MPI_SUCCESS);
    MPI_Comm_free(&comm);
}

KEEP static void version_4(void)
{
#if MPI_VERSION >= 4
    MPI_Request request, parts[2];
    MPI_Sendrecv_c(out, 60, MPI_CHAR, rank, 9, in, 100, MPI_CHAR, rank, 9, MPI_COMM_WORLD,
                   MPI_STATUS_IGNORE);
    MPI_Psend_init(out, 2, 17, MPI_CHAR, rank, 10, MPI_COMM_WORLD, MPI_INFO_NULL, &parts[0]);
    MPI_Precv_init(in, 2, 17, MPI_CHAR, rank, 10, MPI_COMM_WORLD, MPI_INFO_NULL, &parts[1]);
    MPI_Startall(2, parts);
    MPI_Pready_range(0, 1, parts[0]);
    MPI_Waitall(2, parts, MPI_STATUSES_IGNORE);
    MPI_Request_free(&parts[0]);
    MPI_Request_free(&parts[1]);
    MPI_Allreduce_init(MPI_IN_PLACE, in, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &request);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
#endif
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    right = (rank + 1) % RANKS;
    left = (rank + RANKS - 1) % RANKS;
    persistent();
    cancelled_and_freed();
    in_any_order();
    communicators();
    collectives();
    windows_and_files();
    errors();
    version_4();
    MPI_Pcontrol(0);
    MPI_Allreduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    MPI_Pcontrol(1);
    MPI_Allreduce(MPI_IN_PLACE, in, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return MPI_Finalize();
}
