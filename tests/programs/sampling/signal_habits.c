/* Ways in which programs handle signals, each of which must work while PAPI sends its own. */
#include <string.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include "support/must.h"

static volatile sig_atomic_t handled;
static pthread_barrier_t started;

static void compute(double seconds)
{
    FOR_CPU_TIME (seconds)
        for (volatile int i = 0; i < 50000; i++)
            continue;
}

KEEP static void *worker(void *barrier)
{
    if (barrier)
        pthread_barrier_wait(barrier);
    compute(0.04);
    return NULL;
}

static void count(int number)
{
    (void)number;
    handled++;
}

/* All signals are blocked, and taken in one place. */
static void take_in_one_place(void)
{
    sigset_t all, now;
    struct signalfd_siginfo taken;
    sigfillset(&all);
    MUST(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
    int fd = signalfd(-1, &all, SFD_NONBLOCK);
    join_thread(start_thread(worker, NULL));
    worker(NULL);
    MUST(read(fd, &taken, sizeof taken) < 0 && pthread_sigmask(SIG_BLOCK, NULL, &now) == 0);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
        struct sigaction action;
        MUST(sigismember(&now, number) && sigaction(number, NULL, &action) == 0);
        MUST(action.sa_handler == SIG_DFL);
    }
}

/* The action is set while another thread runs, and must outlast both that and a later one. */
static void use_real_time_signals(void (*action)(int))
{
    MUST(pthread_barrier_init(&started, NULL, 2) == 0);
    pthread_t thread = start_thread(worker, &started);
    pthread_barrier_wait(&started);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        handle(number, action, 0);
    worker(NULL);
    join_thread(thread);
    join_thread(start_thread(worker, NULL));
    MUST(handled == 0);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        MUST(signal(number, action) == action);
}

static void block_unseen(void)
{
    unsigned long long real_time = ~0ULL << (SIGRTMIN - 1);
    MUST(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &real_time, NULL, sizeof real_time) == 0);
    worker(NULL);
}

int main(int argc, char **argv)
{
    MUST(argc == 2);
    if (strcmp(argv[1], "masks") == 0)
        take_in_one_place();
    else if (strcmp(argv[1], "unseen") == 0)
        block_unseen();
    else
        use_real_time_signals(strcmp(argv[1], "handlers") == 0 ? count : SIG_DFL);
    puts("done");
    return 0;
}
