/* Computes for as many seconds as it is told, with nothing for a hook or a wrapper to see. */
#include "support/must.h"

int main(int argc, char **argv)
{
    MUST(argc == 2);
    FOR_CPU_TIME (strtod(argv[1], NULL))
        for (volatile int i = 0; i < 50000; i++)
            continue;
    return 0;
}
