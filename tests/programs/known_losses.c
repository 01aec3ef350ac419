/* A serial part, an imbalance and a cost that grows with the workers, beside work that scales.
 * Built WITH_MPI, with OpenMP or with both; else it starts as many threads as its argument says.
 * The work is sleep, so that any number of workers fit on any machine. With WEAK set in the
 * environment, each worker gets as much as one alone would. */
#include <pthread.h>
#include <stdlib.h>

#include "support/work.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif
#ifdef _OPENMP
#include <omp.h>
#endif

enum {
    STEPS = 4,
    MOST_THREADS = 16
};

static int rank, ranks = 1, threads = 1;
static double size = 1;

KEEP static void read_mesh(void)
{
    tell("read_mesh", nap(0.3));
}

KEEP static void solve(void)
{
    nap(size * 0.2 / (ranks * threads));
}

/* The last worker has half of it. */
KEEP static void refine(int worker)
{
    int workers = ranks * threads;
    double share = workers == 1 ? 1 : worker == workers - 1 ? 0.5 : 0.5 / (workers - 1);
    double took_s = nap(size * 0.2 * share);
    if (worker == workers - 1)
        tell("refine", took_s);
}

KEEP static void rebalance(int worker)
{
    double took_s = nap(0.01 * ranks * threads);
    if (worker == 0)
        tell("rebalance", took_s);
}

static pthread_barrier_t barrier;

static void meet(void)
{
#ifdef _OPENMP
#pragma omp barrier
#else
    pthread_barrier_wait(&barrier);
#endif
#ifdef WITH_MPI
#pragma omp master
    MPI_Barrier(MPI_COMM_WORLD);
#pragma omp barrier
#endif
}

static void *work(void *thread)
{
    int worker = rank * threads + *(int *)thread;
    for (int step = 0; step < STEPS; step++) {
        solve();
        refine(worker);
        meet();
        rebalance(worker);
        meet();
    }
    return NULL;
}

static void run_team(void)
{
#if defined _OPENMP
#pragma omp parallel num_threads(threads)
    work(&(int){omp_get_thread_num()});
#elif defined WITH_MPI
    work(&(int){0});
#else
    pthread_t handles[MOST_THREADS];
    int numbers[MOST_THREADS], count = threads < MOST_THREADS ? threads : MOST_THREADS;
    for (int i = 0; i < count; i++) {
        numbers[i] = i;
        pthread_create(&handles[i], NULL, work, &numbers[i]);
    }
    for (int i = 0; i < count; i++)
        pthread_join(handles[i], NULL);
#endif
}

int main(int argc, char **argv)
{
    threads = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
#ifdef WITH_MPI
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    size = getenv("WEAK") ? ranks * threads / 4.0 : 1;
    pthread_barrier_init(&barrier, NULL, (unsigned)threads);
    if (rank == 0)
        read_mesh();
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    run_team();
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
