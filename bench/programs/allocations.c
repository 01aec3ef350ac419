/* allocations THREADS COUNT: each thread replaces blocks of a pool at random, from several depths.
 */
#include <pthread.h>
#include <stdlib.h>

enum {
    POOL = 100000,
    MOST_THREADS = 64
};

static long count;

/* NOLINTNEXTLINE(misc-no-recursion): the depth of the stack is what is measured */
__attribute__((noinline)) static char *descend(unsigned turns, int depth)
{
    char *block = depth == 0  ? malloc(16 + turns % 200)
                  : turns & 1 ? descend(turns >> 1, depth - 1)
                              : descend(turns >> 2, depth - 1);
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

static void *churn(void *unused)
{
    char **pool = calloc(POOL, sizeof *pool);
    unsigned random = 1;
    for (long i = 0; pool && i < count; i++) {
        random = random * 1664525 + 1013904223;
        char **slot = &pool[(random >> 8) % POOL];
        free(*slot);
        *slot = descend(random >> 4, 4 + (int)(random >> 30));
    }
    for (int i = 0; pool && i < POOL; i++)
        free(pool[i]);
    free(pool);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    long wanted = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    if (wanted < 1 || wanted > MOST_THREADS)
        return 2;
    count = strtol(argv[2], NULL, 10);
    for (int i = 0; i < wanted; i++)
        pthread_create(&threads[i], NULL, churn, NULL);
    for (int i = 0; i < wanted; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
