/* Two million calls that do nothing, so that all their time is the hooks' own. With an argument,
 * work without calls follows, for five times as long. */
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

int main(int argc, char **argv)
{
    (void)argv;
    double start = now(), cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    caller();
    cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu;
    tell("cpu", cpu);
    tell("wall", now() - start);
    if (argc > 1) {
        start = now();
        while (now() < start + 5 * cpu)
            spin(100000);
        tell("work", now() - start);
    }
    return 0;
}
