/* An OpenMP team in which thread 1 has more to do, between stretches of serial work. */
#include <omp.h>

#include "support/work.h"

KEEP static void serial(void)
{
    tell("serial", nap(0.1));
}

KEEP static void light(void)
{
    tell("light", nap(0.05));
}

KEEP static void heavy(void)
{
    tell("heavy", nap(0.2));
}

int main(void)
{
    for (int step = 0; step < 2; step++) {
        serial();
#pragma omp parallel num_threads(2)
        (omp_get_thread_num() == 1 ? heavy : light)();
    }
    return 0;
}
