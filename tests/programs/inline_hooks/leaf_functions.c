/* What a compiler keeps outside registers' values across a hook: the variables of a function that
 * calls nothing, which x86-64 would put below the stack pointer, and the outcome of a comparison.
 */
#include <stdio.h>

static long larger(long a, long b)
{
    return a > b ? a : b;
}

static int with_carry(unsigned long *sum, unsigned long value)
{
    return __builtin_add_overflow(*sum, value, sum);
}

__attribute__((noinline)) static long leaf(long seed)
{
    volatile long cells[12];
    unsigned long sum = 0;
    long result = 0;
    for (int i = 0; i < 12; i++)
        cells[i] = larger(seed * i % 7, 3);
    for (int i = 0; i < 12; i++)
        result += with_carry(&sum, (unsigned long)cells[i] << 60) ? cells[i] : -1;
    return result;
}

int main(void)
{
    long total = 0;
    for (long i = 0; i < 100000; i++)
        total += leaf(i);
    printf("%ld\n", total);
    return 0;
}
