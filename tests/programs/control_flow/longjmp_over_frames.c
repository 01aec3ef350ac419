/* Jumps out of three frames, with each of libc's ways. The next call has a larger stack frame than
 * the skipped ones together, and the time after the jump is not theirs. */
#include <setjmp.h>

#include "support/must.h"

static jmp_buf target;
static sigjmp_buf signal_target;

KEEP static void inner(int way)
{
    errno = EDOM;
    if (way == 0)
        longjmp(target, 1);
    if (way == 1)
        _longjmp(target, 1);
    siglongjmp(signal_target, 1);
}

KEEP static void middle(int way)
{
    inner(way);
}

KEEP static void outer(int way)
{
    middle(way);
}

KEEP static void after(void)
{
    char large[20000];
    __asm__ volatile("" : : "r"(large) : "memory");
}

KEEP static void attempt(int way, double pause)
{
    if (way == 2) {
        if (sigsetjmp(signal_target, 1) == 0)
            outer(way);
    } else if (setjmp(target) == 0) {
        outer(way);
    }
    MUST(errno == EDOM);
    if (pause > 0)
        nap(pause);
    after();
}

int main(void)
{
    for (int i = 0; i < 300; i++)
        attempt(i % 3, i < 3 ? 0.02 : 0);
    puts("landed");
    return 3;
}
