/* Three threads meet on a condition after each step, and the last to be started is always late. */
#include "support/must.h"

enum {
    THREADS = 3,
    STEPS = 4
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t all_here = PTHREAD_COND_INITIALIZER;
static int arrivals;

KEEP static void meet(int step)
{
    pthread_mutex_lock(&mutex);
    if (++arrivals == step * THREADS)
        pthread_cond_broadcast(&all_here);
    while (arrivals < step * THREADS)
        pthread_cond_wait(&all_here, &mutex);
    pthread_mutex_unlock(&mutex);
}

KEEP static void save_state(void)
{
    nap(0.1);
}

KEEP static void *take_steps(void *is_late)
{
    if (is_late)
        tell("late_tid", gettid());
    for (int step = 1; step <= STEPS; step++) {
        if (is_late)
            save_state();
        meet(step);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(take_steps, i == THREADS - 1 ? threads : NULL);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    return 0;
}
