/* One function is short and hot at first, and later takes most of the run in a few long calls.
 * Two others must never be retired: one has few calls, and one has long ones. */
#include <trace.h>

#include "support/work.h"

static volatile long sink;

KEEP static void changeable(long turns)
{
    for (long i = 0; i < turns; i++)
        sink = i;
}

KEEP static void seldom(void)
{
    EFFECT();
}

KEEP static void lengthy(void)
{
    for (double until = now() + 20e-6; now() < until;)
        continue;
}

int main(void)
{
    for (int i = 0; i < 1999; i++)
        seldom();
    for (int i = 0; i < 300000; i++) {
        changeable(1);
        trace_push("tiny region");
        trace_pop("tiny region");
    }
    for (int i = 0; i < 2500; i++)
        lengthy();
    FOR_CPU_TIME (0.5)
        changeable(1000000);
    return 0;
}
