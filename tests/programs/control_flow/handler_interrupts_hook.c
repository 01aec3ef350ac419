/* A timer's handler interrupts a loop that spends nearly all its time in hooks. With an argument,
 * the handler jumps out of whatever it interrupted. The counts go to the file "counts". */
#include <setjmp.h>
#include <sys/time.h>

#include "support/must.h"

enum {
    SIGNALS = 300
};

static sigjmp_buf target;
static volatile sig_atomic_t signals, jumps;
static volatile long rounds;

LEAF(in_handler)
LEAF(leaf)
LEAF(after)

KEEP static void handler(int number)
{
    in_handler();
    struct itimerval soon = {.it_value.tv_usec = 50};
    if (++signals < SIGNALS)
        setitimer(ITIMER_REAL, &soon, NULL); /* NOLINT(bugprone-signal-handler): a system call */
    if (jumps)
        siglongjmp(target, number);
}

KEEP static void branch(void)
{
    leaf();
}

int main(int argc, char **argv)
{
    (void)argv;
    jumps = argc > 1;
    handle(SIGALRM, handler, 0);
    if (sigsetjmp(target, 1) == 0)
        raise(SIGALRM);
    for (; signals < SIGNALS; rounds++)
        branch();
    after();
    FILE *counts = fopen("counts", "w");
    MUST(counts && fprintf(counts, "%ld\n", rounds) > 0 && fclose(counts) == 0);
    return 0;
}
