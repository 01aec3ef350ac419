/* On one CPU, two threads compute at once, so each is descheduled about as long as it runs. A third
 * sleeps outside any wrapper. */
#include <pthread.h>
#include <sched.h>

#include "support/work.h"

KEEP static void *compute(void *name)
{
    tell(name, burn(0.3));
    return NULL;
}

KEEP static void *doze(void *name)
{
    tell(name, nap(0.3));
    return NULL;
}

int main(void)
{
    pthread_t threads[3];
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pthread_create(&threads[0], NULL, compute, "first");
    pthread_create(&threads[1], NULL, compute, "second");
    pthread_create(&threads[2], NULL, doze, "dozed");
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
