/* grain KIND TURNS: alternates between TURNS of arithmetic and one lock, construct or exchange of
 * messages. Prints the nanoseconds of one such step, in the median batch. With WITH_MPI, it needs 2
 * ranks and does only the exchange. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "support/work.h"

enum {
    BATCHES = 101,
    TURNS_IN_BATCH = 3000000
};

static long turns;

/* Each turn needs the one before, so it takes the same time wherever the loop lies. */
__attribute__((noinline, no_instrument_function)) static void work(void)
{
    unsigned long value = 3;
    for (long i = 0; i < turns; i++) {
        value *= value;
        __asm__ volatile("" : "+r"(value));
    }
}

#ifdef WITH_MPI
#include <mpi.h>

static int rank;

static void exchanges(long steps)
{
    double out = 0, in;
    MPI_Request request;
    for (long i = 0; i < steps; i++) {
        work();
        MPI_Irecv(&in, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &request);
        MPI_Send(&out, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

#else

static const int rank = 0;

static void mutexes(long steps)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    for (long i = 0; i < steps; i++) {
        work();
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
}

static void criticals(long steps)
{
    for (long i = 0; i < steps; i++) {
        work();
#pragma omp critical
        EFFECT();
    }
}

static void regions(long steps)
{
    for (long i = 0; i < steps; i++) {
#pragma omp parallel num_threads(2)
        work();
    }
}

#endif

static const struct kind {
    const char *name;
    void (*run)(long steps);
} kinds[] = {
#ifdef WITH_MPI
    {"exchange", exchanges},
#else
    {"mutex", mutexes},
    {"critical", criticals},
    {"region", regions},
#endif
    {NULL, NULL},
};

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    const struct kind *kind = kinds;
    while (argc > 2 && kind->name && strcmp(kind->name, argv[1]) != 0)
        kind++;
    if (argc < 3 || !kind->name || (turns = strtol(argv[2], NULL, 10)) <= 0)
        return 2;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    long steps = TURNS_IN_BATCH / turns + 1;
    double ns[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now();
        kind->run(steps);
        ns[batch] = (now() - start) * 1e9 / (double)steps;
    }
    qsort(ns, BATCHES, sizeof *ns, by_value);
    if (rank == 0)
        printf("%.1f\n", ns[BATCHES / 2]);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
