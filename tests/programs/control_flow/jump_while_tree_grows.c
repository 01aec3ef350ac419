/* A timer's handler keeps jumping out of a recursion whose calls nearly all have new paths. */
#include <setjmp.h>
#include <sys/time.h>

#include "support/must.h"

static sigjmp_buf target;
static unsigned long choices = 1;

LEAF(after)

__attribute__((no_instrument_function)) static void handler(int number)
{
    siglongjmp(target, number);
}

static void left(int levels), right(int levels);

UNHOOKED void choose(int levels)
{
    choices = choices * 6364136223846793005 + 1;
    if (levels > 0)
        (choices >> 63 ? left : right)(levels - 1);
}

KEEP static void left(int levels)
{
    choose(levels);
}

KEEP static void right(int levels)
{
    choose(levels);
}

int main(void)
{
    handle(SIGALRM, handler, 0);
    for (volatile int i = 0; i < 500; i++) {
        struct itimerval soon = {.it_value.tv_usec = 10};
        if (sigsetjmp(target, 1) == 0 && setitimer(ITIMER_REAL, &soon, NULL) == 0) {
            left(200);
            for (;;)
                EFFECT();
        }
        after();
    }
    return 0;
}
