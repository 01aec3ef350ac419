/* A pool of three workers gets one job, or with an argument, one for each. */
#include <semaphore.h>

#include "support/must.h"

enum {
    WORKERS = 3
};

static sem_t jobs;
static _Atomic int jobs_left;
static pthread_barrier_t all_taken;

KEEP static void *serve(void *finished)
{
    while (sem_wait(&jobs) == 0 && jobs_left-- > 0) {
        pthread_barrier_wait(&all_taken);
        nap(0.6);
        sem_post(finished);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argv;
    pthread_t workers[WORKERS];
    sem_t finished;
    int count = argc > 1 ? WORKERS : 1;
    jobs_left = count;
    sem_init(&finished, 0, 0);
    sem_init(&jobs, 0, (unsigned)count);
    pthread_barrier_init(&all_taken, NULL, (unsigned)count);
    for (int i = 0; i < WORKERS; i++)
        workers[i] = start_thread(serve, &finished);
    for (int i = 0; i < count; i++)
        sem_wait(&finished);
    for (int i = 0; i < WORKERS; i++)
        sem_post(&jobs);
    for (int i = 0; i < WORKERS; i++)
        join_thread(workers[i]);
    return 0;
}
