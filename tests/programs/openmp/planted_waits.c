/* planted_waits WAY: three threads, of which one keeps the others waiting in one of OpenMP's ways.
 * It prints how long they waited. */
#include <omp.h>
#include <string.h>

#include "support/work.h"

enum {
    THREADS = 3,
    ROUNDS = 2
};

static omp_lock_t table_lock;
static omp_nest_lock_t nest_lock;
static int held, late_thread = 1;
static double arrived[THREADS];

KEEP static void guilty(void)
{
    __atomic_store_n(&held, 1, __ATOMIC_RELEASE);
    nap(0.1);
    __atomic_store_n(&held, 0, __ATOMIC_RELEASE);
}

KEEP static void innocent(void)
{
    nap(0.01);
}

KEEP static void prepare(void)
{
    tell("serial", nap(0.2));
}

UNHOOKED void arrive(void)
{
    arrived[omp_get_thread_num()] = now();
}

UNHOOKED void leave(void)
{
    tell("waited", now() - arrived[omp_get_thread_num()]);
}

UNHOOKED void work_unevenly(int number)
{
    innocent();
    if (number == late_thread)
        guilty();
    arrive();
}

UNHOOKED void tell_waits_at_end(void)
{
    double end = now();
    for (int i = 0; i < THREADS; i++)
        tell("waited", end - arrived[i]);
}

/* Whether this is the thread that takes the lock first. The others return once it has. */
UNHOOKED int goes_first(void)
{
    while (omp_get_thread_num() != late_thread && !__atomic_load_n(&held, __ATOMIC_ACQUIRE))
        nap(0.001);
    arrive();
    return omp_get_thread_num() == late_thread;
}

KEEP static void end(void)
{
#pragma omp parallel num_threads(THREADS) /* the region of end */
    work_unevenly(omp_get_thread_num());
    tell_waits_at_end();
}

KEEP static void primary(void)
{
    late_thread = 0;
    end();
}

KEEP static void barrier(void)
{
#pragma omp parallel num_threads(THREADS)
    {
        work_unevenly(omp_get_thread_num());
#pragma omp barrier
        leave();
    }
}

KEEP static void loop(void)
{
#pragma omp parallel num_threads(THREADS)
    {
        arrive();
#pragma omp for schedule(dynamic)
        for (int i = 0; i < THREADS; i++)
            work_unevenly(i);
        leave();
    }
}

KEEP static void sections(void)
{
#pragma omp parallel num_threads(THREADS)
    {
        arrive();
#pragma omp sections
        {
#pragma omp section
            work_unevenly(0);
#pragma omp section
            work_unevenly(1);
        }
        leave();
    }
}

KEEP static void single(void)
{
#pragma omp parallel num_threads(THREADS)
    {
        int value = 0;
        arrive();
#pragma omp single copyprivate(value)
        {
            guilty();
            value = 1;
            arrive();
        }
        if (value)
            leave();
    }
}

KEEP static void task(void)
{
    for (int i = 0; i < THREADS; i++)
        arrived[i] = now();
#pragma omp parallel num_threads(THREADS)
    {
        if (omp_get_thread_num() == 0) {
#pragma omp task
            {
                guilty();
                arrive();
            }
        }
        arrive();
    }
    tell_waits_at_end();
}

KEEP static void hold_critical(void)
{
#pragma omp critical(table)
    guilty();
}

KEEP static void critical(void)
{
#pragma omp parallel num_threads(THREADS)
    if (goes_first()) {
        hold_critical();
    } else {
#pragma omp critical(table)
        leave();
    }
}

KEEP static void hold_lock(void)
{
    omp_set_lock(&table_lock);
    guilty();
    omp_unset_lock(&table_lock);
}

KEEP static void lock(void)
{
#pragma omp parallel num_threads(THREADS)
    if (goes_first()) {
        hold_lock();
    } else if (!omp_test_lock(&table_lock)) {
        innocent();
        arrive();
        omp_set_lock(&table_lock);
        leave();
        omp_unset_lock(&table_lock);
    } else {
        omp_unset_lock(&table_lock);
    }
}

KEEP static void hold_nest(void)
{
    omp_set_nest_lock(&nest_lock);
    omp_set_nest_lock(&nest_lock);
    omp_unset_nest_lock(&nest_lock);
    guilty();
    omp_unset_nest_lock(&nest_lock);
}

KEEP static void nest(void)
{
#pragma omp parallel num_threads(THREADS)
    if (goes_first()) {
        hold_nest();
    } else {
        omp_set_nest_lock(&nest_lock);
        leave();
        omp_unset_nest_lock(&nest_lock);
    }
}

KEEP static void hold_ordered(int turn)
{
    arrive();
#pragma omp ordered
    {
        leave();
        if (turn == 0)
            guilty();
    }
}

KEEP static void ordered(void)
{
#pragma omp parallel for ordered schedule(static, 1) num_threads(THREADS)
    for (int i = 0; i < THREADS; i++)
        hold_ordered(i);
}

KEEP static void serial(void)
{
    prepare();
    double start = now();
#pragma omp parallel num_threads(THREADS)
    innocent();
    tell("parallel", now() - start);
}

#define WAY(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {WAY(end),  WAY(primary),  WAY(barrier), WAY(loop), WAY(sections), WAY(single),
                WAY(task), WAY(critical), WAY(lock),    WAY(nest), WAY(ordered),  WAY(serial)};
    omp_init_lock(&table_lock);
    omp_init_nest_lock(&nest_lock);
    for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++)
        for (int round = 0; round < ROUNDS && strcmp(argv[1], ways[i].name) == 0; round++)
            ways[i].run();
    return 0;
}
