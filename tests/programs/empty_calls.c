/* Two million calls that do nothing, so that all their time is the hooks' own. */
#include "support/work.h"

KEEP static void nothing(void)
{
    EFFECT();
}

KEEP static void caller(void)
{
    for (int i = 0; i < 2000000; i++)
        nothing();
}

int main(void)
{
    double start = now(), cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    caller();
    tell("cpu", seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu);
    tell("wall", now() - start);
    return 0;
}
