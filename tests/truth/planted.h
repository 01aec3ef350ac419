/* What the programs of generate.py are made of. A party is a rank or a thread. Each has a CPU of
 * its own, and measures its own times, which are the truth that reports are held to. */
#ifndef TESTS_TRUTH_PLANTED_H
#define TESTS_TRUTH_PLANTED_H

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>

#include "support/must.h"

static __thread struct {
    int number;
    unsigned random;
    double began_s, busy_s;
    double away_s; /* ready to compute, but without a CPU */
} party;

static char **arguments; /* the planted function's share of its usual time, then each party's CPU */
static double planted_factor;

UNHOOKED void take_arguments(char **argv)
{
    arguments = argv + 1;
    planted_factor = strtod(arguments[0], NULL);
}

UNHOOKED void party_place(int number)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(strtoul(arguments[1 + number], NULL, 10), &cpus);
    MUST(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
    party.number = number;
    party.random = (unsigned)number + 1;
}

UNHOOKED void party_begin(void)
{
    party.began_s = now();
}

UNHOOKED void party_end(void)
{
    printf("{\"party\": %d, \"tid\": %d, \"loop_s\": %f, \"busy_s\": %f, \"away_s\": %f}\n",
           party.number, (int)gettid(), now() - party.began_s, party.busy_s, party.away_s);
    fflush(stdout);
}

/* A factor from 1 - spread to 1 + spread. */
UNHOOKED double jitter(double spread)
{
    return 1 + spread * (2.0 * rand_r(&party.random) / RAND_MAX - 1);
}

/* ---- The ways to spend time. Each is its caller's own code. ---- */

#define REPEAT_FOR(cpu_s, statement)                                                               \
    do {                                                                                           \
        double began_s = now(), first_s = seconds_on(CLOCK_THREAD_CPUTIME_ID);                     \
        FOR_CPU_TIME (cpu_s)                                                                       \
            statement;                                                                             \
        double used_s = seconds_on(CLOCK_THREAD_CPUTIME_ID) - first_s;                             \
        double took_s = now() - began_s;                                                           \
        party.busy_s += took_s;                                                                    \
        party.away_s += took_s - used_s;                                                           \
    } while (0)

UNHOOKED void compute(double seconds)
{
    REPEAT_FOR(seconds, spin(50000));
}

UNHOOKED void sleep_for(double seconds)
{
    party.busy_s += nap(seconds);
}

UNHOOKED void await_input(double seconds)
{
    double began_s = now(), left_s = seconds;
    while (left_s > 0) {
        ppoll(NULL, 0, &(struct timespec){.tv_nsec = (long)(left_s * 1e9)}, NULL);
        left_s = began_s + seconds - now();
    }
    party.busy_s += now() - began_s;
}

UNHOOKED void touch_fresh_pages(void)
{
    const size_t size = 256 << 10, page = 4096;
    volatile char *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(pages != MAP_FAILED);
    for (size_t at = 0; at < size; at += page)
        pages[at] = 1;
    munmap((void *)pages, size);
}

UNHOOKED void fault_pages(double seconds)
{
    REPEAT_FOR(seconds, touch_fresh_pages());
}

UNHOOKED void call_kernel(double seconds)
{
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    REPEAT_FOR(seconds, MUST(read(zeros, buffer, sizeof buffer) > 0));
    close(zeros);
}

/* ---- A barrier as programs make it by hand ---- */

UNHOOKED void meet_on_condition(int parties)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t all_here = PTHREAD_COND_INITIALIZER;
    static int arrivals;
    pthread_mutex_lock(&mutex);
    int until = (arrivals++ / parties + 1) * parties;
    if (arrivals == until)
        pthread_cond_broadcast(&all_here);
    while (arrivals < until)
        pthread_cond_wait(&all_here, &mutex);
    pthread_mutex_unlock(&mutex);
}

#endif
