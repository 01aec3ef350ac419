/* A function is retired while one of its calls is in a long timed call. */
#include "support/work.h"

KEEP static void often(int is_special);

KEEP static void once(void)
{
    double start = now();
    for (int i = 0; i < 3000000; i++)
        often(0);
    nap(0.02);
    tell("once", now() - start);
}

KEEP static void later(void)
{
    EFFECT();
}

static void often(int is_special)
{
    if (is_special == 1)
        once();
    if (is_special == 2)
        later();
    EFFECT();
}

int main(void)
{
    often(1);
    often(2);
    return 0;
}
