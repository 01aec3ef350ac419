/* Makes 8 MB of timeline, says so, and sleeps until it is killed. */
#include <unistd.h>

#include "support/work.h"

KEEP static void step(void)
{
    EFFECT();
}

int main(void)
{
    for (int i = 0; i < 1000000; i++)
        step();
    tell("steps", 1000000);
    pause();
}
