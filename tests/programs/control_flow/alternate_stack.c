/* A handler on an alternate stack, which lies above the thread's own stack and then below it. It
 * returns from one signal and jumps out of the next. */
#include <setjmp.h>

#include "support/must.h"

enum {
    STACK_BYTES = 65536
};

static sigjmp_buf target;
static int signals;

LEAF(in_handler)
LEAF(after)

KEEP static void handler(int number)
{
    in_handler();
    if (++signals % 2 == 0)
        siglongjmp(target, number);
}

KEEP static void interrupted(void)
{
    raise(SIGUSR1);
    after();
}

KEEP static void *work(void *memory)
{
    stack_t stack = {.ss_sp = memory, .ss_size = STACK_BYTES};
    MUST(sigaltstack(&stack, NULL) == 0);
    for (volatile int i = 0; i < 10; i++) {
        if (sigsetjmp(target, 1) == 0)
            interrupted();
        after();
    }
    return NULL;
}

int main(void)
{
    static char below[STACK_BYTES];
    char above[STACK_BYTES];
    handle(SIGUSR1, handler, SA_ONSTACK);
    join_thread(start_thread(work, above));
    join_thread(start_thread(work, below));
    printf("%d\n", signals);
    return 0;
}
