/* Two ranks, or with -DTHREADS two threads, do the same work and then meet. The second is late, for
 * the reason that the argument names. With YIELDS set, its work often gives up the CPU, so that
 * a starved thread never meets the kernel's tick. With BRIEF set, each step is far shorter than the
 * scheduler's slice, so that it lacks a CPU when it is woken. */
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

static const char *reason;
static int step_count = 4;
static double step_s = 0.02;

static int is(const char *name)
{
    return strcmp(reason, name) == 0;
}

KEEP static double common(int yields)
{
    if (!yields)
        return burn(step_s);
    double start = now();
    FOR_CPU_TIME (step_s) {
        FOR_CPU_TIME (0.001)
            spin(20000);
        sched_yield();
    }
    return now() - start;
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
    if (!getenv("YIELDS")) /* which costs it enough */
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
    for (int step = 0; step < step_count; step++) {
        common_s += common(is_late && getenv("YIELDS"));
        if (is_late)
            extra();
        MEET();
    }
    if (is_late)
        tell("lost", common_s - step_count * step_s);
    if (rival)
        pclose(rival);
    return NULL;
}

int main(int argc, char **argv)
{
    reason = argv[argc - 1];
    if (getenv("YIELDS"))
        step_count = 10;
    if (getenv("BRIEF")) {
        step_count = 100;
        step_s = 0.0005;
    }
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
