/* Regions that cross, one that is never pushed and one that is never popped. */
#include "support/must.h"
#include "trace.h"

LEAF(in_both)
LEAF(in_second)
LEAF(outside)

KEEP static void open_and_return(void)
{
    trace_push("first");
}

int main(void)
{
    trace_pop(NULL);
    open_and_return();
    trace_push("second");
    in_both();
    trace_pop("first");
    in_second();
    trace_pop("second");
    trace_pop("stranger");
    outside();
    trace_push("forgotten");
    return 0;
}
