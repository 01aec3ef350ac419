/* Calls whose counts and paths are known, on the main thread and on two others. */
#include <pthread.h>

#include "support/work.h"

KEEP static void leaf(void)
{
    EFFECT();
}

KEEP static void branch(int leaves)
{
    while (leaves-- > 0)
        leaf();
}

KEEP static void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    EFFECT();
}

KEEP static void *worker(void *unused)
{
    branch(100);
    return unused;
}

int main(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < 7; i++)
        branch(3);
    leaf();
    descend(3);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    puts("done");
    return 3;
}
