/* Does no arithmetic of its own, so no floating-point flag may ever be set, and with an argument
 * every trap is on. */
#include <fenv.h>
#include <math.h>
#include <trace.h>

#include "support/must.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

LEAF(step)

static long milliseconds_used(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static void *run(void *unused)
{
    static const double values[] = {0.1, 1e308, 1e308, NAN, INFINITY, -INFINITY};
    for (long end = milliseconds_used() + 30; milliseconds_used() < end;) {
        for (int i = 0; i < 1000; i++)
            step();
        pthread_mutex_lock(&lock);
        trace_push("locked");
        for (size_t i = 0; i < sizeof values / sizeof *values; i++)
            trace_counter("value", values[i]);
        trace_pop("locked");
        pthread_mutex_unlock(&lock);
    }
    MUST(fetestexcept(FE_ALL_EXCEPT) == 0 && fegetround() == FE_UPWARD);
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    MUST(fetestexcept(FE_ALL_EXCEPT) == 0 && fesetround(FE_UPWARD) == 0);
    if (argc > 1)
        feenableexcept(FE_ALL_EXCEPT);
    pthread_t thread = start_thread(run, NULL);
    run(NULL);
    join_thread(thread);
    pid_t child = fork();
    if (child == 0)
        exit(run(NULL) != NULL);
    MUST(status_of(child) == 0 && fetestexcept(FE_ALL_EXCEPT) == 0);
    return 0;
}
