/* A function is retired, and then sleeps: with an argument, in a call that no wrapper sees. */
#include <sys/select.h>

#include "support/work.h"

KEEP static void flush_if(int is_due)
{
    if (is_due == 1)
        nap(0.4);
    else if (is_due)
        select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 400000});
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < 300000; i++)
        flush_if(0);
    flush_if(argc);
    return 0;
}
