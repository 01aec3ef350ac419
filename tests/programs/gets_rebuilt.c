/* Builds with different -DWORK=NAME have the same code under different names. With an argument, it
 * kills itself. */
#include <signal.h>

#include "support/work.h"

#ifndef WORK
#define WORK first_work
#endif

KEEP static double WORK(void)
{
    return nap(0.05);
}

int main(int argc, char **argv)
{
    (void)argv;
    tell("work", WORK() + WORK() + WORK());
    if (argc > 1)
        raise(SIGKILL);
    return 0;
}
