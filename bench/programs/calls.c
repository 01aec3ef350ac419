/* calls KIND COUNT [THREADS]: does one tiny thing COUNT times on each thread, and prints the
 * nanoseconds that it took each time. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <trace.h>

#include "cpu.h"
#include "support/work.h"

#ifdef __clang__
#define CALLED __attribute__((noinline, xray_always_instrument))
#else
#define CALLED __attribute__((noipa))
#endif

CALLED static void callee(void)
{
    EFFECT();
}

/* clang-format off */
#define TEN(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) \
                     each(n##5) each(n##6) each(n##7) each(n##8) each(n##9)
#define HUNDRED(each, n) TEN(each, n##0) TEN(each, n##1) TEN(each, n##2) TEN(each, n##3) \
    TEN(each, n##4) TEN(each, n##5) TEN(each, n##6) TEN(each, n##7) TEN(each, n##8) TEN(each, n##9)
#define THOUSAND(each) HUNDRED(each, 0) HUNDRED(each, 1) HUNDRED(each, 2) HUNDRED(each, 3) \
    HUNDRED(each, 4) HUNDRED(each, 5) HUNDRED(each, 6) HUNDRED(each, 7) HUNDRED(each, 8) \
    HUNDRED(each, 9)
#define DEFINE(n) CALLED static void callee_##n(void) { EFFECT(); }
#define CALL(n) callee_##n();
THOUSAND(DEFINE)
/* clang-format on */

static long count;

static void *floor_of_two_reads(void *unused)
{
    for (long i = 0; i < count; i++) {
        uint64_t start = tw_arch_counter(), end = tw_arch_counter();
        __asm__ volatile("" ::"r"(start), "r"(end));
    }
    return unused;
}

static void *one_callee(void *unused)
{
    for (long i = 0; i < count; i++)
        callee();
    return unused;
}

/* NOLINTNEXTLINE(readability-function-size): its thousand calls are the point */
static void *many_callees(void *unused)
{
    for (long i = 0; i < count; i += 1000) {
        THOUSAND(CALL)
    }
    return unused;
}

static void *regions(void *unused)
{
    for (long i = 0; i < count; i++) {
        trace_push("timestep");
        trace_pop("timestep");
    }
    return unused;
}

static void *one_lock(void *unused)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    for (long i = 0; i < count; i++) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

static void *different_locks(void *unused)
{
    pthread_mutex_t *mutexes = calloc((size_t)count, sizeof(pthread_mutex_t));
    for (long i = 0; mutexes && i < count; i++) {
        pthread_mutex_init(&mutexes[i], NULL);
        pthread_mutex_lock(&mutexes[i]);
        pthread_mutex_unlock(&mutexes[i]);
    }
    free(mutexes);
    return unused;
}

static const struct kind {
    const char *name;
    void *(*run)(void *);
} kinds[] = {{"floor", floor_of_two_reads},
             {"call", one_callee},
             {"many", many_callees},
             {"region", regions},
             {"lock", one_lock},
             {"locks", different_locks},
             {NULL, NULL}};

int main(int argc, char **argv)
{
    enum {
        MOST_THREADS = 64
    };
    const struct kind *kind = kinds;
    while (argc > 2 && kind->name && strcmp(kind->name, argv[1]) != 0)
        kind++;
    long threads = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
    if (argc < 3 || !kind->name || threads > MOST_THREADS)
        return 2;
    count = strtol(argv[2], NULL, 10);
    pthread_t handles[MOST_THREADS];
    double start = now();
    for (long i = 0; i < threads; i++)
        pthread_create(&handles[i], NULL, kind->run, NULL);
    for (long i = 0; i < threads; i++)
        pthread_join(handles[i], NULL);
    printf("%.2f\n", (now() - start) * 1e9 / (double)count);
    return 0;
}
