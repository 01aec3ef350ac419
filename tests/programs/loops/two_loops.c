/* One function with a loop that can be vectorised and one that cannot, in a loop around both. */
#include "support/work.h"

enum {
    SIZE = 1 << 16
};

static double a[SIZE], b[SIZE], c[SIZE];

KEEP static void advance(void)
{
    double first_s = 0, second_s = 0;
    while (first_s + second_s < 1) { /* outer */
        double before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        for (int pass = 0; pass < 400; pass++) {
            for (int i = 0; i < SIZE; i++) { /* packed */
                /* The first line with code is not the next one. */
                double scaled = 0.5 * b[i];
                a[i] = scaled + 0.25 * a[i];
            }
            EFFECT();
        }
        double between = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        for (int pass = 0; pass < 100; pass++)
            for (int i = 1; i < SIZE; i++) /* recurrence */
                c[i] = 1 + a[i] / (c[i - 1] + 2);
        first_s += between - before;
        second_s += seconds_on(CLOCK_THREAD_CPUTIME_ID) - between;
    }
    tell("packed", first_s);
    tell("recurrence", second_s);
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < SIZE; i++)
        b[i] = argc + i;
    advance();
    return c[argc] < 0;
}
