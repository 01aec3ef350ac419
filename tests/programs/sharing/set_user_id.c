/* Says whether the kernel started it as a program that must distrust its caller. */
#include <sys/auxv.h>

#include "support/must.h"
#include "trace.h"

LEAF(leaf)

KEEP static void *work(void *unused)
{
    TRACE_SCOPE("region");
    for (int i = 0; i < 10000; i++)
        leaf();
    trace_flush();
    return unused;
}

int main(void)
{
    join_thread(start_thread(work, NULL));
    puts(getauxval(AT_SECURE) ? "secure" : "ordinary");
    return 0;
}
