/* mpi_deadlocks KIND: an MPI job that hangs in a way of that kind, or for `busy`, is healthy and
 * runs until the file `stop` exists. */
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "support/work.h"

#define WORLD MPI_COMM_WORLD

static pthread_mutex_t buffer_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t locked;
static int rank, ranks, value;
static char bulk[2][1 << 18];

KEEP static void receive_first(void)
{
    MPI_Recv(&value, 1, MPI_INT, !rank, 7, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&value, 1, MPI_INT, !rank, 7, WORLD);
}

KEEP static void send_first(void)
{
    MPI_Ssend(&value, 1, MPI_INT, !rank, 7, WORLD);
}

KEEP static void wrong_tag(void)
{
    MPI_Request request;
    MPI_Send(&rank, 1, MPI_INT, !rank, 1, WORLD);
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

KEEP static void skip_to_finalize(void)
{
    if (rank != 1)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
}

KEEP static void skip_to_receive(void)
{
    if (rank != 1)
        MPI_Barrier(WORLD);
    else
        MPI_Recv(&value, 1, MPI_INT, 0, 7, WORLD, MPI_STATUS_IGNORE);
}

/* Rank 1 may well leave the broadcast, once the slow root has come, before rank 2 enters it. */
KEEP static void slow_root(void)
{
    if (rank == 0)
        pause();
    if (rank == 2)
        MPI_Recv(&value, 1, MPI_INT, 1, 7, WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
}

KEEP static void *listen_for_reply(void *unused)
{
    pthread_mutex_lock(&buffer_lock);
    pthread_barrier_wait(&locked);
    MPI_Recv(&value, 1, MPI_INT, 1, 7, WORLD, MPI_STATUS_IGNORE);
    return unused;
}

KEEP static void lock_and_message(void)
{
    if (rank == 1) {
        receive_first();
        return;
    }
    pthread_barrier_init(&locked, NULL, 2);
    pthread_create(&(pthread_t){0}, NULL, listen_for_reply, NULL);
    pthread_barrier_wait(&locked);
    pthread_mutex_lock(&buffer_lock);
}

KEEP static void busy(void)
{
    int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    for (int stop = 0; !stop;) {
        MPI_Request request;
        MPI_Send(&rank, 1, MPI_INT, next, 0, WORLD);
        MPI_Recv(&value, 1, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(bulk[0], sizeof *bulk, MPI_CHAR, MPI_ANY_SOURCE, 1, WORLD, &request);
        MPI_Send(bulk[1], sizeof *bulk, MPI_CHAR, next, 1, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        stop = access("stop", F_OK) == 0;
        MPI_Allreduce(MPI_IN_PLACE, &stop, 1, MPI_INT, MPI_MAX, WORLD);
    }
}

#define KIND(function)                                                                             \
    {                                                                                              \
#function, function                                                                        \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } kinds[] = {
        KIND(receive_first),   KIND(send_first), KIND(wrong_tag),        KIND(skip_to_finalize),
        KIND(skip_to_receive), KIND(slow_root),  KIND(lock_and_message), KIND(busy)};
    const char *kind = argv[argc - 1];
    alarm(200);
    MPI_Init_thread(&argc, &argv, strstr(kind, "lock") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &value);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(kind, kinds[i].name) == 0)
            kinds[i].run();
    return MPI_Finalize();
}
