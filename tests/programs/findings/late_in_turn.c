/* Two threads take turns at being late, in each of three phases. In all, the second has a little
 * more of the first phase, and the first of the second. */
#include <omp.h>

#include "support/work.h"

static double length(int step, int longer)
{
    int thread = omp_get_thread_num();
    return (step % 2 == thread ? 0.012 : 0.001) + (thread == longer ? 0.004 : 0);
}

KEEP static void first_phase(int step)
{
    nap(length(step, 1));
}

KEEP static void second_phase(int step)
{
    nap(length(step, 0));
}

KEEP static void third_phase(int step)
{
    nap(length(step, -1));
}

int main(void)
{
#pragma omp parallel num_threads(2)
    for (int step = 0; step < 10; step++) {
        first_phase(step);
#pragma omp barrier
        second_phase(step);
#pragma omp barrier
        third_phase(step);
#pragma omp barrier
    }
    return 0;
}
