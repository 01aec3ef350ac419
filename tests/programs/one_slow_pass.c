/* one_slow_pass [spike|abort|busy|brief]: 20 passes of a region. One of them takes as long as all
 * the others; or the program aborts in the fifth; or they use the CPU in place of sleeping, or a
 * tenth as much of it. */
#include <stdlib.h>
#include <string.h>
#include <trace.h>

#include "support/work.h"

int main(int argc, char **argv)
{
    const char *way = argv[argc - 1];
    for (int pass = 0; pass < 20; pass++) {
        TRACE_SCOPE("pass");
        if (strcmp(way, "abort") == 0 && pass == 5)
            abort();
        if (strcmp(way, "busy") == 0 || strcmp(way, "brief") == 0)
            burn(strcmp(way, "busy") == 0 ? 0.01 : 0.001);
        else
            nap(strcmp(way, "spike") == 0 && pass == 7 ? 0.6 : 0.01);
    }
    return 0;
}
