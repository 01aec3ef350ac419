/* A function without hooks works, and calls one that has them. */
#include "support/work.h"

KEEP static void timed_callee(void)
{
    nap(0.05);
}

__attribute__((no_instrument_function)) KEEP static void between(void)
{
    burn(0.05);
    timed_callee();
    EFFECT();
}

int main(void)
{
    between();
    return 0;
}
