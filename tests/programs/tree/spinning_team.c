/* Thread 1 waits at a barrier, and then between two regions, while thread 0 sleeps. */
#include <omp.h>

#include "support/work.h"

static void sleep_until_spun(clockid_t clock)
{
    for (double end = seconds_on(clock) + 0.1; seconds_on(clock) < end;)
        nap(0.01);
}

int main(void)
{
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0)
            sleep_until_spun(CLOCK_PROCESS_CPUTIME_ID);
#pragma omp barrier
        EFFECT();
    }
    sleep_until_spun(CLOCK_PROCESS_CPUTIME_ID);
    return 0;
}
