/* Gives each of its arguments as the name of a region, a mark, a counter and its thread. */
#include <trace.h>

#include "support/work.h"

KEEP static void größe_計算(void)
{
    EFFECT();
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        trace_thread_name(argv[i]);
        trace_push(argv[i]);
        größe_計算();
        trace_pop(argv[i]);
        trace_mark(argv[i]);
        trace_counter(argv[i], i);
    }
    trace_pop("never \033[2J pushed %n");
    return 0;
}
