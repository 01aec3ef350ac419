/* Starts itself again with an empty environment: as a child in another directory, or, with the
 * argument "exec", in its own place, twice. */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/must.h"

static void become(char *argument)
{
    execve("/proc/self/exe", (char *[]){"app", argument, NULL}, (char *[]){NULL});
    _exit(1);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "last") == 0)
        return 0;
    if (argc > 1)
        become(strcmp(argv[1], "exec") == 0 ? "again" : "last");
    if (fork() == 0) {
        MUST(chdir("elsewhere") == 0);
        become("last");
    }
    int status;
    MUST(wait(&status) > 0 && status == 0);
    return 0;
}
