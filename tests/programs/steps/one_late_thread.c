/* The main thread's step only waits for two workers. The second holds up step 17. */
#include <pthread.h>

#include "support/work.h"

enum {
    STEPS = 40
};

static pthread_barrier_t begun, done;

KEEP void share(void)
{
    nap(0.005);
}

KEEP void refill_cache(void)
{
    nap(0.25);
}

KEEP void *work(void *is_late)
{
    for (int number = 0; number < STEPS; number++) {
        pthread_barrier_wait(&begun);
        share();
        if (is_late && number == 17)
            refill_cache();
        pthread_barrier_wait(&done);
    }
    return NULL;
}

KEEP void step(void)
{
    pthread_barrier_wait(&begun);
    pthread_barrier_wait(&done);
}

int main(void)
{
    pthread_t workers[2];
    pthread_barrier_init(&begun, NULL, 3);
    pthread_barrier_init(&done, NULL, 3);
    pthread_create(&workers[0], NULL, work, NULL);
    pthread_create(&workers[1], NULL, work, workers);
    for (int number = 0; number < STEPS; number++)
        step();
    pthread_join(workers[0], NULL);
    pthread_join(workers[1], NULL);
    return 0;
}
