/* Threads that use the CPU side by side. Arguments: how many, and seconds for each. The program
 * closes every descriptor first, and prints the lowest free one while all threads are alive. */
#include <stdlib.h>

#include "support/must.h"

static double seconds;
static pthread_barrier_t finished, released;

KEEP static void *work(void *unused)
{
    burn(seconds);
    pthread_barrier_wait(&finished);
    pthread_barrier_wait(&released);
    return unused;
}

/* A thread that is still on its way to sleep may have one open for a moment. */
static int lowest_free_descriptor(void)
{
    int lowest = dup(0);
    for (int tries = 0; lowest > 3 && tries < 500; tries++) {
        close(lowest);
        usleep(10000);
        lowest = dup(0);
    }
    return lowest;
}

int main(int argc, char **argv)
{
    static pthread_t threads[2000];
    MUST(argc == 3);
    unsigned count = (unsigned)strtoul(argv[1], NULL, 10);
    seconds = strtod(argv[2], NULL);
    burn(0.05);
    closefrom(3);
    burn(0.1);
    pthread_barrier_init(&finished, NULL, count + 1);
    pthread_barrier_init(&released, NULL, count + 1);
    for (unsigned i = 0; i < count; i++)
        threads[i] = start_thread(work, NULL);
    pthread_barrier_wait(&finished);
    tell("descriptor", lowest_free_descriptor());
    pthread_barrier_wait(&released);
    for (unsigned i = 0; i < count; i++)
        join_thread(threads[i]);
    return 0;
}
