/* Splits CPU time 70/20/10 between three functions, in short turns of uneven length.
 * Arguments: seconds in all, and "system" for the second function to spend its share in the kernel.
 */
#include <fcntl.h>
#include <stdlib.h>

#include "support/must.h"

static int zeros = -1;
static char buffer[1 << 18];

UNHOOKED double use_cpu(double seconds, int fd)
{
    double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    FOR_CPU_TIME (seconds) {
        if (fd >= 0)
            MUST(read(fd, buffer, sizeof buffer) > 0);
        else
            spin(400000);
    }
    return seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
}

KEEP static double seventy(double turn)
{
    return use_cpu(0.7 * turn, -1);
}

KEEP static double twenty(double turn)
{
    return use_cpu(0.2 * turn, zeros);
}

KEEP static double ten(double turn)
{
    return use_cpu(0.1 * turn, -1);
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 1, spent[3] = {0};
    if (argc > 2)
        zeros = open("/dev/zero", O_RDONLY);
    for (unsigned i = 0; spent[0] + spent[1] + spent[2] < seconds; i++) {
        double turn = 0.01 + 0.0013 * (i * 5 % 7);
        spent[0] += seventy(turn);
        spent[1] += twenty(turn);
        spent[2] += ten(turn);
    }
    tell("seventy", spent[0]);
    tell("twenty", spent[1]);
    tell("ten", spent[2]);
    return 0;
}
