/* Three coroutines take turns. With the argument "flat" they yield from their outermost function,
 * so that no return ever shows that the stack was changed. */
#include <string.h>
#include <ucontext.h>

#include "support/must.h"

enum {
    COROUTINES = 3,
    TURNS = 6000
};

static ucontext_t scheduler, contexts[COROUTINES];
static char stacks[COROUTINES][65536];
static int current, flat, steps;

LEAF(step)
LEAF(between)

KEEP static void yield(void)
{
    swapcontext(&contexts[current], &scheduler);
}

KEEP static void body(void)
{
    for (;; steps++) {
        step();
        if (flat)
            swapcontext(&contexts[current], &scheduler);
        else
            yield();
    }
}

int main(int argc, char **argv)
{
    flat = argc > 1 && strcmp(argv[1], "flat") == 0;
    for (int i = 0; i < COROUTINES; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack.ss_sp = stacks[i];
        contexts[i].uc_stack.ss_size = sizeof stacks[i];
        makecontext(&contexts[i], body, 0);
    }
    for (int turn = 0; turn < TURNS; turn++) {
        current = turn % COROUTINES;
        MUST(swapcontext(&scheduler, &contexts[current]) == 0);
        between();
    }
    printf("%d\n", steps);
    return 0;
}
