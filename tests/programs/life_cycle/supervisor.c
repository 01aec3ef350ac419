/* Runs a command, and prints how it ended and its peak memory. A shell does not show core dumps. */
#include <sys/resource.h>

#include "support/must.h"

int main(int argc, char **argv)
{
    MUST(argc > 1);
    pid_t child = fork();
    if (child == 0)
        MUST(execv(argv[1], argv + 1) == 0);
    int status = status_of(child);
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    printf("ended exit %d signal %d core %d\n", WIFEXITED(status) ? WEXITSTATUS(status) : 0,
           WIFSIGNALED(status) ? WTERMSIG(status) : 0, WCOREDUMP(status) != 0);
    printf("megabytes %ld\n", usage.ru_maxrss / 1024);
    return 0;
}
