/* Waves of threads that start together, and all make the same new names and grow the file. */
#include <pthread.h>
#include <trace.h>

#include "support/work.h"

enum {
    WAVES = 20,
    THREADS = 16,
    REGIONS = 200,
    CALLS = 10
};

static pthread_barrier_t start;

KEEP static void leaf(void)
{
    EFFECT();
}

static void *race(void *unused)
{
    pthread_barrier_wait(&start);
    for (int region = 0; region < REGIONS; region++) {
        char name[32];
        snprintf(name, sizeof name, "region %d", region);
        TRACE_SCOPE(name);
        for (int call = 0; call < CALLS; call++)
            leaf();
    }
    return unused;
}

int main(void)
{
    pthread_barrier_init(&start, NULL, THREADS);
    for (int wave = 0; wave < WAVES; wave++) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            if (pthread_create(&threads[i], NULL, race, NULL) != 0)
                return 1;
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    return 0;
}
