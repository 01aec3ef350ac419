/* Functions that compute, sleep and recurse for times that the program measures. */
#include "support/work.h"

KEEP static void compute(void)
{
    tell("compute", burn(0.3));
}

KEEP static void doze(void)
{
    tell("doze", nap(0.15));
}

KEEP static void outer(void)
{
    compute();
    tell("outer", burn(0.1));
    doze();
}

KEEP static void recurse(int depth)
{
    tell("recurse", nap(0.03));
    if (depth > 1)
        recurse(depth - 1);
}

int main(void)
{
    double start = now();
    outer();
    recurse(4);
    tell("all", now() - start);
    return 0;
}
