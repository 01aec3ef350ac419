/* Two short functions, soon retired, share a third. The first takes 0.3 s, and the second 0.1 s. */
#include "support/work.h"

KEEP static void shared(long turns)
{
    spin(turns);
}

KEEP static void heavy(void)
{
    shared(200);
}

KEEP static void light(void)
{
    shared(200);
}

int main(void)
{
    void (*const steps[])(void) = {heavy, light};
    for (int i = 0; i < 2; i++)
        FOR_CPU_TIME (i ? 0.1 : 0.3)
            for (int j = 0; j < 1000; j++)
                steps[i]();
    return 0;
}
