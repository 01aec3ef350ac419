/* Uses signals in the way that its argument names, and then burns CPU time. */
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "support/must.h"

static volatile sig_atomic_t handled;

__attribute__((no_instrument_function)) static void count(int number)
{
    (void)number;
    handled++;
}

KEEP static void *work(void *unused)
{
    burn(0.1);
    return unused;
}

KEEP static void own_sigprof(void)
{
    struct itimerval often = {{0, 5000}, {0, 5000}}, never = {0};
    handle(SIGPROF, count, 0);
    setitimer(ITIMER_PROF, &often, NULL);
    while (handled < 5)
        work(NULL);
    setitimer(ITIMER_PROF, &never, NULL);
}

KEEP static void own_sigurg(void)
{
    struct sigaction action = {.sa_handler = count}, old;
    MUST(sigaction(SIGURG, NULL, &old) == 0 && old.sa_handler == SIG_DFL);
    MUST(sigaction(SIGURG, &action, &old) == 0 && old.sa_handler == SIG_DFL);
    work(NULL);
    raise(SIGURG);
    MUST(handled == 1);
}

KEEP static void block_all(const sigset_t *all)
{
    sigset_t seen;
    struct timespec no_wait = {0};
    pthread_sigmask(SIG_BLOCK, all, NULL);
    join_thread(start_thread(work, NULL));
    work(NULL);
    MUST(sigtimedwait(all, NULL, &no_wait) == -1 && errno == EAGAIN);
    MUST(sigprocmask(SIG_BLOCK, NULL, &seen) == 0 && sigismember(&seen, SIGURG));
}

KEEP static void block_all_then_own_sigurg(const sigset_t *all)
{
    sigprocmask(SIG_BLOCK, all, NULL);
    handle(SIGURG, count, 0);
    raise(SIGURG);
    MUST(handled == 0);
    sigprocmask(SIG_UNBLOCK, all, NULL);
    MUST(handled == 1);
}

int main(int argc, char **argv)
{
    sigset_t all;
    sigfillset(&all);
    MUST(argc == 2);
    if (strcmp(argv[1], "SIGPROF") == 0)
        own_sigprof();
    if (strcmp(argv[1], "SIGURG") == 0)
        own_sigurg();
    if (strcmp(argv[1], "block") == 0)
        block_all(&all);
    if (strcmp(argv[1], "block-then-SIGURG") == 0)
        block_all_then_own_sigurg(&all);
    if (strcmp(argv[1], "block-unseen") == 0) {
        syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, 8);
        work(NULL);
    }
    return 0;
}
