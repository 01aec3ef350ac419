/* Jumps from the sixth level of a recursion to the second, which then returns as usual. The jump
 * is made in a way that no wrapper sees if there is an argument, as from a system library. */
#include <dlfcn.h>
#include <setjmp.h>

#include "support/must.h"

static jmp_buf target;
static void (*jump)(jmp_buf, int) = longjmp;

LEAF(landed)
LEAF(after)

KEEP static void descend(int level)
{
    if (level == 2) {
        if (setjmp(target) != 0) {
            landed();
            return;
        }
    }
    if (level == 6)
        jump(target, 1);
    else
        descend(level + 1);
    after();
}

int main(int argc, char **argv)
{
    if (argc > 1)
        jump = dlsym(RTLD_DEFAULT, argv[1]);
    MUST(jump);
    for (int i = 0; i < 10; i++)
        descend(1);
    after();
    return 0;
}
