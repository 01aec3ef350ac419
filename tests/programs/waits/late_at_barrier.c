/* Three threads do the same work between barriers, but one does something more, before it. */
#include <pthread.h>

#include "support/work.h"

enum {
    THREADS = 3
};
static pthread_barrier_t step_done;

KEEP static void common_work(void)
{
    nap(0.1);
}

KEEP static void write_checkpoint(void)
{
    nap(0.06);
}

KEEP static void end_step(void)
{
    double start = now();
    pthread_barrier_wait(&step_done);
    tell("waited", now() - start);
}

KEEP static void *worker(void *is_writer)
{
    for (int step = 0; step < 4; step++) {
        if (is_writer)
            write_checkpoint();
        common_work();
        end_step();
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&step_done, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, worker, i == 1 ? &threads : NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return pthread_barrier_destroy(&step_done);
}
