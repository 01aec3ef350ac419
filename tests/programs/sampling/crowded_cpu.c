/* Four threads share one CPU, and each sleeps for a moment between short bursts of work. They print
 * how long the scheduler kept them waiting. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "support/must.h"

KEEP static void *work(void *unused)
{
    for (int i = 0; i < 50; i++) {
        burn(0.003);
        nap(0.00001);
    }
    char text[100];
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    MUST(file && fgets(text, sizeof text, file));
    fclose(file);
    tell("delay", strtod(strchr(text, ' '), NULL) / 1e9);
    return unused;
}

int main(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    MUST(sched_setaffinity(0, sizeof one, &one) == 0);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        threads[i] = start_thread(work, NULL);
    for (int i = 0; i < 4; i++)
        join_thread(threads[i]);
    return 0;
}
