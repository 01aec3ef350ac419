/* As many brief passes of a region as the argument says. The one at two thirds is slow. */
#include <stdlib.h>
#include <trace.h>

#include "support/work.h"

KEEP void compact(void)
{
    tell("slow", nap(0.3));
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? atol(argv[1]) : 1;
    for (long number = 0; number < count; number++) {
        trace_push("request");
        spin(300);
        if (number == count / 3 * 2)
            compact();
        trace_pop("request");
    }
    return 0;
}
