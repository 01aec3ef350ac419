/* 400 threads that all wake up at the same moments. */
#include <pthread.h>

#include "support/work.h"

enum {
    THREADS = 400,
    REQUESTS = 10
};

static pthread_barrier_t all_there;

KEEP void handle(void)
{
    nap(0.05);
}

KEEP void *serve(void *unused)
{
    pthread_barrier_wait(&all_there);
    for (int i = 0; i < REQUESTS; i++)
        handle();
    return unused;
}

int main(void)
{
    static pthread_t threads[THREADS];
    pthread_barrier_init(&all_there, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, serve, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
