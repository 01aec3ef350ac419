/* Release 0.1.0 compiled this for x86-64, once with each kind of hooks:
 *   tcc-wrap --trace-hooks=KIND gcc -O2 -c uses_everything.c -o KIND.o */
#include <pthread.h>
#include <stdio.h>
#include <trace.h>

static pthread_mutex_t sum_lock = PTHREAD_MUTEX_INITIALIZER;
static int sum;

__attribute__((noinline)) void add(int amount)
{
    pthread_mutex_lock(&sum_lock);
    sum += amount;
    pthread_mutex_unlock(&sum_lock);
}

__attribute__((noinline)) void *worker(void *unused)
{
    trace_thread_name("worker");
    TRACE_SCOPE("scope");
    for (int i = 1; i <= 4; i++)
        add(i);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    trace_block_samples();
    trace_push("region");
    add(10);
    trace_pop("region");
    trace_unblock_samples();
    trace_stop();
    add(100);
    trace_start();
    trace_counter("sum", sum);
    trace_mark("done");
    trace_flush();
    printf("%d\n", sum);
    trace_finalize();
    return 0;
}
