/* numbered_steps THREADS STEPS [SLOW_STEP]: each thread takes steps of many short calls, and counts
 * them in a counter. With 0 steps, it goes on until it is killed. */
#include <pthread.h>
#include <stdlib.h>
#include <trace.h>

#include "support/work.h"

static long steps, slow_step = -1;

KEEP static void detail(void)
{
    EFFECT();
}

KEEP static void stall(void)
{
    nap(0.3);
}

KEEP static void step(long number)
{
    trace_counter("step", (double)number);
    for (int i = 0; i < 200; i++)
        detail();
    if (number == slow_step)
        stall();
    nap(0.0005);
}

KEEP static void *take_steps(void *unused)
{
    for (long number = 0; number < steps || !steps; number++)
        step(number);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[16];
    long count = strtol(argv[1], NULL, 10);
    steps = strtol(argv[2], NULL, 10);
    slow_step = argc > 3 ? strtol(argv[3], NULL, 10) : -1;
    for (long i = 1; i < count; i++)
        pthread_create(&threads[i], NULL, take_steps, NULL);
    take_steps(NULL);
    for (long i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
