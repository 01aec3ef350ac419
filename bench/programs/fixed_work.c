/* fixed_work PERCENT: that share of about a tenth of a second of arithmetic. */
#include <stdio.h>
#include <stdlib.h>

#include "support/work.h"

KEEP static double iterate(double value)
{
    for (int i = 0; i < 250000; i++)
        value = 3.9 * value * (1 - value);
    return value;
}

int main(int argc, char **argv)
{
    double value = 0.3;
    for (long step = strtol(argv[argc - 1], NULL, 10); step > 0; step--)
        value = iterate(value);
    printf("%g\n", value);
    return 0;
}
