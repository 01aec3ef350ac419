/* Spends CPU time where no hook sees it: in an inlined function, and on a thread with no hooks. */
#include <pthread.h>
#include <trace.h>

#include "support/work.h"

static volatile long sink;

UNHOOKED void inlined_work(double seconds)
{
    FOR_CPU_TIME (seconds)
        for (long i = 0; i < 200000; i++)
            sink = i;
}

KEEP static void first_caller(void)
{
    inlined_work(0.4);
}

KEEP static void second_caller(void)
{
    inlined_work(0.2);
}

KEEP static void unsampled(void)
{
    trace_block_samples();
    trace_block_samples();
    trace_unblock_samples();
    burn(0.1);
    trace_unblock_samples();
}

__attribute__((no_instrument_function)) static void *thread_without_hooks(void *unused)
{
    burn(0.2);
    return unused;
}

int main(void)
{
    pthread_t thread;
    first_caller();
    unsampled();
    second_caller();
    pthread_create(&thread, NULL, thread_without_hooks, NULL);
    return pthread_join(thread, NULL);
}
