/* Each rank has two threads that share a mutex. With an argument, each rank then writes its process
 * id to the file pid.RANK and waits to be killed. */
#include <mpi.h>
#include <pthread.h>
#include <unistd.h>

#include "support/work.h"

static pthread_mutex_t tally_lock = PTHREAD_MUTEX_INITIALIZER;

KEEP static void update_tally(void)
{
    pthread_mutex_lock(&tally_lock);
    burn(0.005);
    pthread_mutex_unlock(&tally_lock);
}

KEEP static void *worker(void *unused)
{
    for (int i = 0; i < 10; i++)
        update_tally();
    return unused;
}

KEEP static void hang(int rank)
{
    char name[32];
    snprintf(name, sizeof name, "pid.%d", rank);
    FILE *file = fopen(name, "w");
    fprintf(file, "%d\n", getpid());
    fclose(file);
    nap(60);
}

int main(int argc, char **argv)
{
    int provided, rank;
    pthread_t threads[2];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    MPI_Allreduce(MPI_IN_PLACE, &provided, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (argc > 1)
        hang(rank);
    return MPI_Finalize();
}
