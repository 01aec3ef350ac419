/* Of two threads, one computes and the other mostly sleeps. A third only sleeps, until the end. */
#include <pthread.h>
#include <stdatomic.h>

#include "support/work.h"

static atomic_bool done;
static pthread_barrier_t barrier;

KEEP static void *helper(void *unused)
{
    nap(100);
    return unused;
}

KEEP static void *sleeper(void *unused)
{
    while (!done)
        nap(0.05);
    pthread_barrier_wait(&barrier);
    return unused;
}

int main(void)
{
    pthread_t threads[2];
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&threads[0], NULL, helper, NULL);
    pthread_create(&threads[1], NULL, sleeper, NULL);
    burn(0.3);
    done = 1;
    pthread_barrier_wait(&barrier);
    return pthread_join(threads[1], NULL);
}
