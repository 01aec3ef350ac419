/* Two ranks, or with -DTHREADS two threads, do the same work and then meet. The second is late, for
 * the reason that the argument names. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#ifndef THREADS
#include <mpi.h>
#endif

#include "support/work.h"

enum {
    STEPS = 4
};

static const char *reason;

static int is(const char *name)
{
    return strcmp(reason, name) == 0;
}

KEEP static double common(void)
{
    return burn(0.02);
}

KEEP static void extra(void)
{
    static char bytes[1 << 20];
    if (is("work"))
        burn(0.06);
    if (is("blocked"))
        nap(0.15);
    if (!is("kernel"))
        return;
    int source = open("/dev/urandom", O_RDONLY);
    FOR_CPU_TIME (0.06)
        if (read(source, bytes, sizeof bytes) < 0)
            abort();
    close(source);
}

/* Leaves the calling thread an eighth of one CPU, for as long as the pipe stays open. The rival is
 * a shell, so that it is no part of the run. */
static FILE *starve(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    FILE *rival = popen("(while :; do :; done) & read -r _; kill $!", "w");
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 9);
    return rival;
}

#ifdef THREADS
static pthread_barrier_t barrier;

KEEP static void meet_by_hand(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t both_came = PTHREAD_COND_INITIALIZER;
    static int arrivals;
    pthread_mutex_lock(&mutex);
    int meeting = arrivals++ / 2;
    if (arrivals / 2 > meeting)
        pthread_cond_signal(&both_came);
    while (arrivals / 2 == meeting)
        pthread_cond_wait(&both_came, &mutex);
    pthread_mutex_unlock(&mutex);
}

#define MEET() (getenv("BY_HAND") ? meet_by_hand() : (void)pthread_barrier_wait(&barrier))
#else
#define MEET() MPI_Barrier(MPI_COMM_WORLD)
#endif

KEEP static void *steps(void *is_late)
{
    FILE *rival = is_late && is("no_cpu") ? starve() : NULL;
    double common_s = 0;
    MEET();
    for (int step = 0; step < STEPS; step++) {
        common_s += common();
        if (is_late)
            extra();
        MEET();
    }
    if (is_late)
        tell("lost", common_s - STEPS * 0.02);
    if (rival)
        pclose(rival);
    return NULL;
}

int main(int argc, char **argv)
{
    reason = argv[argc - 1];
#ifdef THREADS
    pthread_t other;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&other, NULL, steps, "late");
    steps(NULL);
    return pthread_join(other, NULL);
#else
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    steps(rank ? "late" : NULL);
    return MPI_Finalize();
#endif
}
