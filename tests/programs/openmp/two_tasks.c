/* One parallel region with two tasks, and a constructor that runs early. */
#include "support/work.h"

KEEP static void chore(void)
{
    EFFECT();
}

__attribute__((constructor(102))) static void early(void)
{
    chore();
}

int main(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 2; i++) {
#pragma omp task
        chore();
    }
    return 0;
}
