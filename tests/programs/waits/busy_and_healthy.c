/* Threads that take two locks in opposite orders, but never both at once, as fast as they can, and
 * are joined and started again. Any two moments, taken for one, could show a cycle.
 * It runs until the file `stop` exists. */
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void take(int first)
{
    pthread_mutex_lock(&locks[first]);
    if (pthread_mutex_trylock(&turn) == 0) { /* only one thread at a time may take both */
        pthread_mutex_lock(&locks[!first]);
        pthread_mutex_unlock(&locks[!first]);
        pthread_mutex_unlock(&turn);
    }
    sched_yield();
    pthread_mutex_unlock(&locks[first]);
}

static void *work(void *order)
{
    for (int i = 0; i < 2000; i++)
        take(order != NULL);
    return NULL;
}

int main(void)
{
    alarm(200);
    while (access("stop", F_OK) != 0) {
        pthread_t threads[2];
        for (int i = 0; i < 2; i++)
            pthread_create(&threads[i], NULL, work, i ? &threads : NULL);
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);
    }
    return 0;
}
