/* Recurses 100,000 deep and sleeps at the bottom. With an argument, it is also busy there. */
#include "support/must.h"

static int hot_calls;

LEAF(hot)
LEAF(after)

KEEP static void bottom(void)
{
    for (int i = 0; i < hot_calls; i++)
        hot();
    nap(0.05);
}

KEEP static long descend(long levels)
{
    if (levels > 1)
        return descend(levels - 1) + 1;
    bottom();
    return 1;
}

KEEP static void *work(void *unused)
{
    printf("%ld\n", descend(100000));
    after();
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    hot_calls = argc > 1 ? 1000000 : 0;
    pthread_t thread;
    pthread_attr_t large;
    pthread_attr_init(&large);
    pthread_attr_setstacksize(&large, 64 << 20);
    MUST(pthread_create(&thread, &large, work, NULL) == 0);
    join_thread(thread);
    return 0;
}
