/* From first to last, every fiftieth step is far longer than the others. */
#include "support/work.h"

KEEP static void step(int number)
{
    if (number % 50 == 49)
        nap(0.004);
    spin(1000);
}

int main(void)
{
    for (int number = 0; number < 6000; number++)
        step(number);
    return 0;
}
