/* Uses everything in trace.h. With an argument, it dies after trace_flush() or trace_finalize(). */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <trace.h>

#include "support/work.h"

KEEP static void begin_phase(void)
{
    char *name = strdup("phase");
    trace_push(name);
    memset(name, 'x', strlen(name));
    free(name);
}

KEEP static void end_phase(void)
{
    trace_pop("phase");
}

KEEP static void step(int number)
{
    TRACE_SCOPE("step scope");
    trace_counter("residual", 1.0 / number);
    if (number % 2)
        return;
    trace_mark("even step");
}

KEEP static void hidden(void)
{
    nap(0.1);
}

KEEP static void *named_thread(void *unused)
{
    trace_thread_name("writer");
    hidden();
    return unused;
}

KEEP static void finale(void)
{
    EFFECT();
}

int main(int argc, char **argv)
{
    pthread_t thread;
    double start = now();
    begin_phase();
    for (int number = 1; number <= 4; number++)
        step(number);
    trace_push("unnamed pop");
    tell("unnamed", nap(0.05));
    trace_pop(NULL);
    end_phase();
    tell("phase", now() - start);

    start = now();
    trace_stop();
    pthread_create(&thread, NULL, named_thread, NULL);
    hidden();
    trace_mark("while stopped");
    pthread_join(thread, NULL);
    trace_start();
    tell("stopped", now() - start);

    if (argc > 1 && strcmp(argv[1], "finalize") == 0)
        trace_finalize();
    finale();
    trace_flush();
    if (argc > 1)
        raise(SIGKILL);
    return 0;
}
