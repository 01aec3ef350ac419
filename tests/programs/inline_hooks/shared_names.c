/* Functions that are inlined in many ways. Built a second time with -DOTHER, it has static
 * functions with the same names as the first's. */
#include <stdlib.h>

static volatile int sink;
int other(int count);

#ifdef OTHER
static int helper(int value)
{
    return value + sink;
}

int other(int count)
{
    return helper(count) + helper(count + 1);
}
#else
static int helper(int value)
{
    return value * sink;
}

static int odd(int count);

#ifndef FORCED
#define FORCED __attribute__((always_inline))
#endif

static inline FORCED int forced(int count)
{
    return odd(count - 1) + helper(count);
}

static int even(int count)
{
    return count ? forced(count) : 1;
}

static int odd(int count)
{
    return count ? even(count - 1) : 0;
}

static int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__attribute__((weak)) int replaceable(int value);
__attribute__((weak)) int replaceable(int value)
{
    return helper(value);
}

static int by_value(const void *a, const void *b)
{
    return helper(*(const int *)a - *(const int *)b);
}

/* Its frame is realigned and grows, so its return address is at no fixed distance. */
__attribute__((noinline)) static int called_once(int count)
{
    _Alignas(64) volatile int aligned = count;
    int values[count];
    for (int i = 0; i < count; i++)
        values[i] = helper(i + aligned);
    qsort(values, (size_t)count, sizeof *values, by_value);
    return values[0];
}

int main(void)
{
    sink = even(sink + 6) + fibonacci(sink + 7) + replaceable(1) + other(2) + called_once(sink + 3);
    return 0;
}
#endif
