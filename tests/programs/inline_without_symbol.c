/* Inline functions of which no object file has a copy. This links only when optimised. */
#include <stdio.h>

#ifdef GNU_STYLE
#define INLINE extern inline __attribute__((gnu_inline))
#else
#define INLINE inline
#endif

INLINE int add(int a, int b)
{
    return a + b;
}

__attribute__((noinline)) int add_particles(int count)
{
    return add(count, 2);
}

int main(int argc, char **argv)
{
    (void)argv;
    printf("%d\n", add_particles(argc));
    return 0;
}
