/* A loop that is little but the calls of an inlined function's hooks. */
#include "support/work.h"

static void nothing(void)
{
    EFFECT();
}

int main(void)
{
    FOR_CPU_TIME (0.2)
        for (int i = 0; i < 1000000; i++)
            nothing();
    return 0;
}
