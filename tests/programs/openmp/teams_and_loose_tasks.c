/* A taskloop with nogroup, and then two teams, for which libomp reuses the idle worker. */
#include "support/work.h"

KEEP static void in_task(void)
{
    EFFECT();
}

KEEP static void loose_tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskloop nogroup
    for (int i = 0; i < 4; i++)
        in_task();
    EFFECT();
}

KEEP static void in_team(void)
{
#pragma omp parallel num_threads(2)
    EFFECT();
    EFFECT();
}

KEEP static void league(void)
{
#pragma omp teams num_teams(2) thread_limit(2)
    in_team();
    EFFECT();
}

int main(void)
{
    loose_tasks();
    league();
    return 0;
}
