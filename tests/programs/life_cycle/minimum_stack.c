/* A thread with the smallest stack uses a quarter of it, and there takes the runtime's deepest
 * paths: first calls, a warning, and samples in a library that has not been seen before. */
#include <limits.h>
#include <string.h>

#include "support/must.h"
#include "trace.h"

static char text[1 << 20];

KEEP static void deepest(void)
{
    trace_pop("never pushed");
    FOR_CPU_TIME (0.05)
        memfrob(text, sizeof text);
}

KEEP static void *work(void *unused)
{
    char used[4096];
    __asm__ volatile("" : : "r"(used) : "memory");
    deepest();
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    MUST(pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN) == 0);
    MUST(pthread_create(&thread, &small, work, NULL) == 0);
    join_thread(thread);
    puts("fitted");
    return 0;
}
