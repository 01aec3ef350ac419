/* The process ends while three threads are busy in hooks: main returns, or with an argument a
 * fourth thread calls exit. A slow destructor lets them run on after the recording has ended. */
#include "support/must.h"

static pthread_barrier_t ready;

LEAF(counted)
LEAF(endless)

KEEP static void *work(void *unused)
{
    for (int i = 0; i < 1000; i++)
        counted();
    pthread_barrier_wait(&ready);
    for (;;)
        endless();
    return unused;
}

KEEP static void *quit(void *unused)
{
    (void)unused;
    exit(5);
}

__attribute__((destructor, no_instrument_function)) static void linger(void)
{
    nap(0.02);
}

int main(int argc, char **argv)
{
    (void)argv;
    pthread_barrier_init(&ready, NULL, 4);
    for (int i = 0; i < 3; i++)
        start_thread(work, NULL);
    pthread_barrier_wait(&ready);
    if (argc > 1)
        join_thread(start_thread(quit, NULL));
    return 4;
}
