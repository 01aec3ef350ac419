/* A loop that is little but the calls of an inlined function's hooks. */
#include "support/work.h"

static void nothing(void)
{
    EFFECT();
}

int main(void)
{
    for (double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.2;
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 1000000; i++)
            nothing();
    return 0;
}
