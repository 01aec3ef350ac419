/* Spends its time in the kernel's code for reading the clock, which has no symbols. */
#include "support/work.h"

int main(void)
{
    FOR_CPU_TIME (0.3)
        for (int i = 0; i < 1000; i++)
            now();
    return 0;
}
