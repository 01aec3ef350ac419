/* openmp KIND COUNT: does one tiny thing of OpenMP's COUNT times, and prints the nanoseconds that
 * it took each time. A region and a barrier have two threads. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "support/work.h"

static void regions(long count)
{
    for (long i = 0; i < count; i++) {
#pragma omp parallel num_threads(2)
        EFFECT();
    }
}

static void barriers(long count)
{
#pragma omp parallel num_threads(2)
    for (long i = 0; i < count; i++) {
#pragma omp barrier
    }
}

static void criticals(long count)
{
    for (long i = 0; i < count; i++) {
#pragma omp critical
        EFFECT();
    }
}

static void locks(long count)
{
    static omp_lock_t lock;
    omp_init_lock(&lock);
    for (long i = 0; i < count; i++) {
        omp_set_lock(&lock);
        omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
}

static const struct kind {
    const char *name;
    void (*run)(long count);
} kinds[] = {{"region", regions},
             {"barrier", barriers},
             {"critical", criticals},
             {"lock", locks},
             {NULL, NULL}};

int main(int argc, char **argv)
{
    const struct kind *kind = kinds;
    while (argc > 2 && kind->name && strcmp(kind->name, argv[1]) != 0)
        kind++;
    if (argc < 3 || !kind->name)
        return 2;
    long count = strtol(argv[2], NULL, 10);
    kind->run(1);
    double start = now();
    kind->run(count);
    printf("%.2f\n", (now() - start) * 1e9 / (double)count);
    return 0;
}
