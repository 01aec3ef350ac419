/* Thousands of short parallel regions, of which one in the middle takes long. */
#include <omp.h>

#include "support/work.h"

KEEP static void hiccup(void)
{
    nap(0.05);
}

int main(void)
{
    for (int i = 0; i < 15000; i++) {
#pragma omp parallel num_threads(2)
        if (i == 10000 && omp_get_thread_num() == 1)
            hiccup();
    }
    return 0;
}
