/* Two threads meet at a barrier, from a call site for each step. One is late, some calls down: it
 * sleeps in write_output, or with an argument it works in refine. */
#include "support/must.h"

static pthread_barrier_t barrier;
static int works;
static double late_s;

KEEP static void write_output(void)
{
    late_s += nap(0.04);
}

KEEP static void refine(void)
{
    late_s += burn(0.04);
}

KEEP static void phase(long number)
{
    burn(0.002);
    if (number == 1 && works)
        refine();
    else if (number == 1)
        write_output();
}

KEEP static void step(long number)
{
    phase(number);
    pthread_barrier_wait(&barrier);
    EFFECT();
}

KEEP static void *worker(void *number)
{
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++)
        step((long)number);
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argv;
    works = argc > 1;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t threads[] = {start_thread(worker, (void *)0), start_thread(worker, (void *)1)};
    join_thread(threads[0]);
    join_thread(threads[1]);
    tell("late", late_s);
    return 0;
}
