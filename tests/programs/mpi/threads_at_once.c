/* On 2 ranks: threads that make communicators and exchange messages at the same time, and then
 * leave a receive each for the main thread to complete. */
#include <mpi.h>

#include "support/must.h"

enum {
    THREADS = 3,
    ROUNDS = 20,
    WINDOW = 50
};
static int other;
static struct worker {
    MPI_Comm parent;
    MPI_Request last;
    int in[WINDOW];
} workers[THREADS];

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not follow requests across threads */
KEEP static void *exchange(void *argument)
{
    struct worker *worker = argument;
    MPI_Request requests[2 * WINDOW];
    MPI_Comm comm;
    MPI_Comm_dup(worker->parent, &comm);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < WINDOW; i++) {
            MPI_Irecv(&worker->in[i], 1, MPI_INT, MPI_ANY_SOURCE, i, comm, &requests[i]);
            MPI_Isend(&other, 1, MPI_INT, other, i, comm, &requests[WINDOW + i]);
        }
        MPI_Waitall(2 * WINDOW, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Comm_free(&comm);
    MPI_Irecv(worker->in, 2, MPI_INT, other, 0, worker->parent, &worker->last);
    return NULL;
}

int main(int argc, char **argv)
{
    int level, pair[2] = {0};
    pthread_t threads[THREADS];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MUST(level == MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(MPI_COMM_WORLD, &other);
    other = 1 - other;
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].parent);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(exchange, &workers[i]);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    for (int i = 0; i < THREADS; i++) {
        MPI_Send(pair, 2, MPI_INT, other, 0, workers[i].parent);
        MPI_Wait(&workers[i].last, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
