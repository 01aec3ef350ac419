/* A function is retired, and then sleeps where neither hooks nor samples see it. */
#include "support/work.h"

KEEP static void flush_if(int is_due)
{
    if (is_due)
        nap(0.4);
}

int main(void)
{
    for (int i = 0; i < 300000; i++)
        flush_if(0);
    flush_if(1);
    return 0;
}
