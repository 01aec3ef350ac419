/* Functions with a version for each kind of processor, and functions with identical code. */
#include <stdio.h>

#ifdef __x86_64__
#define VERSIONS __attribute__((target_clones("avx2", "default")))
#else
#define VERSIONS __attribute__((noinline))
#endif

static volatile int total;

VERSIONS void often(int amount)
{
    total += amount;
}

VERSIONS static void seldom(int amount)
{
    total -= amount;
}

__attribute__((noinline)) void first_twin(long turns)
{
    while (turns-- > 0)
        total ^= 3;
}

__attribute__((noinline)) void second_twin(long turns)
{
    while (turns-- > 0)
        total ^= 3;
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < 5; i++)
        often(i);
    seldom(argc);
    seldom(argc);
    first_twin(argc);
    for (int i = 0; i < 3; i++)
        second_twin(argc > 1 ? 40000000 : argc + i);
    printf("%d\n", total);
    return 0;
}
