/* Threads take turns at a chore, so each is late as often as the others. With OpenMP, the rounds
 * are parallel regions. */
#include "support/must.h"

enum {
    THREADS = 3,
    ROUNDS = 9
};

KEEP static void common_work(void)
{
    nap(0.04);
}

KEEP static void chore(void)
{
    nap(0.1);
}

KEEP static void step(int round, int thread)
{
    common_work();
    if (round % THREADS == thread)
        chore();
}

#ifdef _OPENMP
int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel for num_threads(THREADS) schedule(static)
        for (int thread = 0; thread < THREADS; thread++)
            step(round, thread);
    }
    return 0;
}
#else
static pthread_barrier_t round_done;

KEEP static void *worker(void *number)
{
    for (int round = 0; round < ROUNDS; round++) {
        step(round, *(int *)number);
        pthread_barrier_wait(&round_done);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    pthread_barrier_init(&round_done, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        threads[i] = start_thread(worker, &numbers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    return 0;
}
#endif
