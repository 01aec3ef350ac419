/* All CPU time is in one function without hooks, in turns far shorter than a sample. They are on
 * many paths of one caller, under many callers, or on many threads, as the argument says. */
#include <pthread.h>
#include <string.h>
#include <trace.h>

#include "support/work.h"

enum {
    TURNS = 512
};

static long spins;
static pthread_barrier_t all_started;

__attribute__((no_instrument_function)) KEEP static void kernel_of_work(void)
{
    spin(spins);
}

KEEP static void turn(void)
{
    kernel_of_work();
}

KEEP static void doze(void)
{
    tell("slept", nap(0.2));
}

static void odd(unsigned way);

KEEP static void even(unsigned way)
{
    way == 1 ? turn() : (way & 1 ? odd : even)(way / 2);
}

KEEP static void odd(unsigned way)
{
    way == 1 ? turn() : (way & 1 ? odd : even)(way / 2);
}

KEEP static void *thread_turn(void *unused)
{
    turn();
    pthread_barrier_wait(&all_started); /* so that each has a record of its own */
    return unused;
}

int main(int argc, char **argv)
{
    const char *way = argv[argc - 1];
    pthread_t threads[TURNS];
    pthread_barrier_init(&all_started, NULL, TURNS);
    double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    spin(10000000);
    spins = (long)(10000000 * 0.001 / (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start));
    for (unsigned i = 0; i < TURNS; i++) {
        char name[16];
        snprintf(name, sizeof name, "turn %u", i);
        if (strcmp(way, "paths") == 0) {
            even(TURNS + i);
        } else if (strcmp(way, "callers") == 0) {
            trace_push(name);
            kernel_of_work();
            trace_pop(name);
        } else {
            pthread_create(&threads[i], NULL, thread_turn, NULL);
        }
    }
    for (unsigned i = 0; strcmp(way, "threads") == 0 && i < TURNS; i++)
        pthread_join(threads[i], NULL);
    doze();
    return 0;
}
