/* A function is inlined just after a call whose arguments a compiler may pop later. */
#include "support/work.h"

KEEP static void many(long a, long b, long c, long d, long e, long f, long g, long h, long i,
                      long j)
{
    __asm__ volatile("" : : "r"(a + b + c + d + e + f + g + h + i + j));
}

KEEP static void inner(void)
{
    EFFECT();
}

static inline __attribute__((always_inline)) void inlined(long turns)
{
    spin(turns);
    inner();
}

int main(int argc, char **argv)
{
    (void)argv;
    for (long i = 0; i < 100; i++) {
        many(i, i, i, i, i, i, i, i, i, i);
        inlined(argc * 1000L);
    }
    return 0;
}
