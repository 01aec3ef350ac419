/* Uses all of trace.h, in what is both strict C99 and C++98. */
#include <stdio.h>
#include <trace.h>

static int scoped(const char *name)
{
    TRACE_SCOPE(name);
    TRACE_SCOPE("inner");
    return 7;
}

int main(void)
{
    const char *only_for_tracing = "setup";
    double residual = 0.5;
    trace_thread_name("first");
    trace_push(only_for_tracing);
    trace_mark("here");
    trace_counter("residual", residual);
    trace_pop(NULL);
    trace_stop();
    trace_start();
    trace_block_samples();
    trace_unblock_samples();
    printf("%d\n", scoped("outer"));
    trace_flush();
    trace_finalize();
    return 0;
}
