/* A function is left by a jump that no wrapper sees. Its caller then calls one with a larger stack
 * frame, whose stack pointer is where a callee's would be. */
#include "support/work.h"

static void *target[5];

KEEP static void small(void)
{
    __builtin_longjmp(target, 1);
}

KEEP static void large(void)
{
    char room[300];
    __asm__ volatile("" : : "r"(room) : "memory");
}

int main(void)
{
    for (volatile int i = 0; i < 3; i++) {
        if (__builtin_setjmp(target) == 0)
            small();
        large();
    }
    return 0;
}
