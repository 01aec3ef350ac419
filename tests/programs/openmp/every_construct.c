/* Nested regions, tasks of each kind, reductions and cancellation, with results that it prints. */
#include <omp.h>

#include "support/work.h"

static long leaves;

KEEP static void leaf(void)
{
    __atomic_fetch_add(&leaves, 1, __ATOMIC_RELAXED);
}

KEEP static void inner(void)
{
#pragma omp parallel num_threads(3)
    leaf();
    EFFECT();
}

KEEP static void nested(void)
{
    omp_set_max_active_levels(2);
    for (int i = 0; i < 5; i++) {
#pragma omp parallel num_threads(2)
        inner();
    }
}

KEEP static void alone(int threads)
{
#pragma omp parallel if (threads > 1)
    inner();
    EFFECT();
}

KEEP static long fibonacci(int n)
{
    long a, b;
    if (n < 2)
        return n;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
#pragma omp task shared(b) untied
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

/* Deeper than tracewrap follows. */
KEEP static long descend(int depth)
{
    long below = 0;
#pragma omp task shared(below) if (0)
    below = depth ? descend(depth - 1) : 0;
    return below + 1;
}

KEEP static void in_taskloop(void)
{
    EFFECT();
}

KEEP static long tasks(void)
{
    long sum = 0, chained = 1, reduced = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        sum = fibonacci(10) + descend(300);
#pragma omp taskgroup
        {
#pragma omp task depend(out : chained) shared(chained)
            chained += 2;
#pragma omp task depend(inout : chained) shared(chained)
            chained *= 5;
        }
#pragma omp taskloop grainsize(2) reduction(+ : reduced)
        for (int i = 0; i < 20; i++) {
            in_taskloop();
            reduced += i;
        }
    }
#pragma omp parallel num_threads(2) reduction(task, + : sum)
    {
#pragma omp task in_reduction(+ : sum)
        sum += 1000;
    }
    return sum + chained + reduced;
}

KEEP static long loops(void)
{
    long sum = 0;
    double wide = 0;
#pragma omp parallel for schedule(dynamic, 3) num_threads(2)
    for (int i = 0; i < 100; i++) {
#pragma omp critical
        sum += i;
    }
#pragma omp parallel for schedule(runtime) num_threads(2)
    for (int i = 0; i < 100; i++)
        __atomic_fetch_add(&sum, i, __ATOMIC_RELAXED);
#pragma omp parallel for schedule(guided) num_threads(2) reduction(+ : sum, wide)
    for (int i = 0; i < 100; i++) {
        sum += i;
        wide += i;
    }
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        __atomic_fetch_add(&sum, 1, __ATOMIC_RELAXED);
#pragma omp section
        __atomic_fetch_add(&sum, 2, __ATOMIC_RELAXED);
    }
#pragma omp parallel num_threads(2)
    {
#pragma omp cancel parallel if (sum < 0)
#pragma omp barrier
        EFFECT();
    }
    return sum + (long)wide;
}

int main(int argc, char **argv)
{
    (void)argv;
    nested();
    alone(argc);
    printf("%ld leaves\n", leaves);
    printf("%ld\n", tasks());
    printf("%ld\n", loops());
    return 0;
}
