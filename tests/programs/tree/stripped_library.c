/* With LIBRARY, entry points whose work is in static functions. Without, their caller. */
#include "support/work.h"

void by_call(void);
void by_jump(void);

#ifdef LIBRARY
KEEP static void inner(void)
{
    spin(100000);
}

__attribute__((noinline)) static void outer(double seconds)
{
    FOR_CPU_TIME (seconds)
        for (int i = 0; i < 20; i++)
            inner();
}

void by_call(void)
{
    outer(0.1);
    EFFECT();
}

void by_jump(void)
{
    outer(0.11);
}
#else
int main(void)
{
    by_call();
    by_jump();
    return 0;
}
#endif
