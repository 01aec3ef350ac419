/* A thread whose samples find a library, and that nothing orders with the end of the process. */
#include <math.h>

#include "support/must.h"

static void *compute(void *unused)
{
    volatile double angle = 0;
    FOR_CPU_TIME (0.05)
        for (int i = 0; i < 10000; i++)
            angle = cos(angle);
    pause();
    return unused;
}

int main(void)
{
    clockid_t its_clock;
    MUST(pthread_getcpuclockid(start_thread(compute, NULL), &its_clock) == 0);
    while (seconds_on(its_clock) < 0.05)
        usleep(1000);
    return 0;
}
