#include "parallel/children.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static int chosen_jobs;

void tw_set_jobs(int count)
{
    chosen_jobs = count;
}

size_t tw_count_jobs(size_t most_by_default)
{
    if (chosen_jobs)
        return (size_t)chosen_jobs;
    cpu_set_t allowed;
    size_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                      ? (size_t)CPU_COUNT(&allowed)
                      : (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    return cpus < most_by_default ? cpus : most_by_default;
}

pid_t tw_fork_child(void)
{
    pid_t parent = getpid();
    /* While it is ignored, as it may be inherited, children leave no status. */
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL); /* a child that runs out of memory leaves by exit() */
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            _exit(1);
    }
    return pid;
}
