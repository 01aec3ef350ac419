/* Two short, hot functions, one of whose names is part of a rare function's. */
#include "support/work.h"

KEEP int add(int a, int b)
{
    return a + b;
}

KEEP int halve(int a)
{
    return a / 2;
}

KEEP int add_particles(int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum = halve(add(sum, i));
    return sum;
}

int main(void)
{
    for (int i = 0; i < 3; i++)
        printf("%d\n", add_particles(10000 + i));
    return 0;
}
