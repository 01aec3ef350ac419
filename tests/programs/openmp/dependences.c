/* dependences taskwait|undeferred: one thread waits for a task that the other is running, by a
 * dependence. `dependences teams`: nobody waits, long after a league has ended. */
#include <string.h>

#include "support/work.h"

static int begun;

KEEP static void producer(void)
{
    __atomic_store_n(&begun, 1, __ATOMIC_RELEASE);
    nap(0.2);
}

KEEP static void consume(int undeferred)
{
    static int datum;
#pragma omp task depend(out : datum)
    producer();
    while (!__atomic_load_n(&begun, __ATOMIC_ACQUIRE))
        nap(0.001);
    double start = now();
    if (undeferred) {
#pragma omp task depend(in : datum) if (0)
        datum++;
    } else {
#pragma omp taskwait depend(in : datum)
    }
    tell("waited", now() - start);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "teams") == 0) {
        double start = now();
#pragma omp teams num_teams(2) thread_limit(1)
        nap(0.01);
        tell("league", now() - start);
        nap(0.2);
        return 0;
    }
#pragma omp parallel num_threads(2)
#pragma omp single
    consume(argc > 1 && strcmp(argv[1], "undeferred") == 0);
}
