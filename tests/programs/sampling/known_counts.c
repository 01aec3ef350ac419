/* Raises defined_events.c's events by known amounts, in functions, a region, a thread and a child.
 * With an argument, it only calls a short function very often. */
#include <trace.h>

#include "support/must.h"

void toy_run(long long instructions, long long cycles);
void toy_item(void);

KEEP static void fast(void)
{
    toy_run(300, 100);
}

KEEP static void slow(int depth)
{
    toy_run(10, 40);
    if (depth > 0)
        slow(depth - 1);
}

KEEP static void items(int count)
{
    for (int i = 0; i < count; i++)
        toy_item();
}

KEEP static void many_items(void)
{
    items(9000);
}

KEEP static void *worker(void *unused)
{
    fast();
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        for (int i = 0; i < 1000000; i++)
            fast();
        return 0;
    }
    errno = EDOM;
    toy_run(7, 7);
    trace_push("phase");
    for (int i = 0; i < 10; i++)
        fast();
    slow(4);
    trace_pop("phase");
    MUST(errno == EDOM);
    many_items();
    items(1000);
    join_thread(start_thread(worker, NULL));
    pid_t child = fork();
    if (child == 0) {
        fast();
        _exit(0);
    }
    MUST(status_of(child) == 0);
    MUST(execl("/no/such/program", "program", NULL) != 0);
    slow(0);
    puts("done");
    return 0;
}
