/* A loop of 60 steps, of which step 17 is slow, and all from step 42 on are slower. The argument
 * says how step 17 comes to be slow; with "even", nothing changes. */
#include <stdlib.h>
#include <string.h>

#include "support/work.h"

enum {
    STEPS = 60,
    SLOW_STEP = 17,
    FIRST_SLOWER = 42
};

static const char *how;

KEEP void physics(void)
{
    nap(0.008);
}

KEEP void remesh(void)
{
    nap(0.3);
}

KEEP void iterate(void)
{
    nap(0.001);
}

KEEP void late_physics(void)
{
    nap(0.024);
}

KEEP __attribute__((no_instrument_function)) void unhooked_work(void)
{
    FOR_CPU_TIME (0.2)
        spin(1000000);
}

KEEP void step(int number)
{
    physics();
    iterate();
    if (number == SLOW_STEP && strcmp(how, "long_call") == 0)
        remesh();
    if (number == SLOW_STEP && strcmp(how, "untimed") == 0)
        unhooked_work();
    for (int i = 0; number == SLOW_STEP && strcmp(how, "many_calls") == 0 && i < 250; i++)
        iterate();
    if (number >= FIRST_SLOWER && strcmp(how, "even") != 0)
        late_physics();
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    double took[STEPS];
    how = argc > 1 ? argv[1] : "long_call";
    for (int number = 0; number < STEPS; number++) {
        double start = now();
        step(number);
        took[number] = now() - start;
    }
    tell("slow", took[SLOW_STEP]);
    tell("plain", took[SLOW_STEP + 5]);
    qsort(took, STEPS, sizeof *took, by_value);
    tell("median", (took[STEPS / 2 - 1] + took[STEPS / 2]) / 2);
    return 0;
}
