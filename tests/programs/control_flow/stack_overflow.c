/* Recovers from running out of stack, as interpreters do, by a jump from the handler of SIGSEGV.
 * Hooks reach deeper than the function itself, so the fault comes in the middle of one. With an
 * argument, a timer's handler jumps out of a recursion that goes in and out of folding instead.
 * Last come calls that nothing disturbs. */
#include <limits.h>
#include <setjmp.h>
#include <sys/time.h>

#include "support/must.h"

static sigjmp_buf target;
static int timed;

LEAF(after)

KEEP static void finally(void)
{
    nap(0.05);
}

__attribute__((no_instrument_function)) static void handler(int number)
{
    siglongjmp(target, number);
}

KEEP static void sway(int levels)
{
    if (levels > 1)
        sway(levels - 1);
    else if (!timed)
        nap(0.02);
}

KEEP static void descend(long levels)
{
    if (levels > 1) {
        descend(levels - 1);
        return;
    }
    const struct itimerval soon = {.it_value.tv_usec = 20};
    if (timed)
        setitimer(ITIMER_REAL, &soon, NULL);
    do
        sway(2);
    while (timed);
}

KEEP static void *work(void *alarms)
{
    static char memory[65536];
    stack_t stack = {.ss_sp = memory, .ss_size = sizeof memory};
    MUST(sigaltstack(&stack, NULL) == 0 && pthread_sigmask(SIG_UNBLOCK, alarms, NULL) == 0);
    for (volatile int i = 0; i < 1000; i++) {
        if (sigsetjmp(target, 1) == 0)
            descend(timed ? 255 : 1L << 40);
        after();
    }
    timed = 0;
    descend(255);
    finally();
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_attr_t small;
    sigset_t alarms;
    (void)argv;
    timed = argc > 1;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarms, NULL);
    handle(SIGSEGV, handler, SA_ONSTACK);
    handle(SIGALRM, handler, 0);
    pthread_attr_init(&small);
    MUST(pthread_attr_setstacksize(&small, 32768) == 0 ||
         pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN) == 0);
    MUST(pthread_create(&thread, &small, work, &alarms) == 0);
    join_thread(thread);
    puts("recovered");
    return 0;
}
