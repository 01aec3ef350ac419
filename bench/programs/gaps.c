/* Reads the clock for a second, and prints the percentage of that time which interruptions of 1 to
 * 200 microseconds took. That shows a cost too small to see in a program's run time. */
#include "support/work.h"

int main(void)
{
    double start = now(), last = start, lost = 0;
    while (last - start < 1) {
        double time = now(), gap = time - last;
        lost += gap > 1e-6 && gap < 200e-6 ? gap : 0;
        last = time;
    }
    printf("%.2f\n", 100 * lost / (last - start));
    return 0;
}
